#include "host/namespaces.hpp"

#include <sys/stat.h>

#include <optional>
#include <set>

#include "host/file.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

std::optional<ino_t> namespace_of(const std::string& process, const std::string& kind) {
  struct stat status{};
  return ::stat((process + "/ns/" + kind).c_str(), &status) == 0 ? std::optional(status.st_ino)
                                                                 : std::nullopt;
}

}  // namespace

bool in_host_pid_namespace() {
  constexpr ino_t kHostNamespace = 0xeffffffc;
  return namespace_of("/proc/self", "pid").value_or(kHostNamespace) == kHostNamespace;
}

std::set<int> list_processes(const std::string& procfs) {
  std::set<int> pids;
  for (const std::string& name : subdirectories(procfs)) {
    if (const auto pid = parse_integer(name)) {
      pids.insert(static_cast<int>(*pid));
    }
  }
  return pids;
}

std::vector<Resident> find_residents(const HostPaths& paths, const std::string& kind) {
  const auto ours = namespace_of("/proc/self", kind);
  std::set<ino_t> seen;
  std::vector<Resident> residents;
  for (const int pid : list_processes(paths.procfs)) {
    std::string directory = paths.procfs + "/" + std::to_string(pid);
    if (const auto id = namespace_of(directory, kind); id && seen.insert(*id).second) {
      residents.push_back({pid, std::move(directory), id == ours});
    }
  }
  return residents;
}

}  // namespace hugeward
