#include "kubelet/capacity.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <algorithm>

namespace hugeward {
namespace {

std::optional<Bytes> file_system_size(const RootedPath& path) {
  const Fd directory = path.open(O_PATH);
  struct statvfs status{};
  if (!directory || ::fstatvfs(directory.get(), &status) != 0) {
    return std::nullopt;
  }
  return static_cast<Bytes>(status.f_blocks * status.f_frsize);
}

}  // namespace

Machine read_machine(const HostPaths& paths, const Reading& kubelet,
                     const std::vector<NodeMemory>& nodes, const std::vector<Pool>& pools) {
  Machine machine;
  for (const NodeMemory& node : nodes) {
    machine.nodes[node.node].emplace(kMemory, node.total);
  }
  for (const Pool& pool : pools) {
    machine.capacity.emplace(pool.size.resource(), pool.size.bytes_of(pool.capacity()));
    for (const NodePool& node : pool.nodes) {
      machine.nodes[node.node].emplace(pool.size.resource(), pool.size.bytes_of(node.capacity));
    }
  }
  const std::string meminfo = read_file(paths.procfs + "/meminfo").value_or("");
  if (const auto kibibytes = value_after(meminfo, "MemTotal:")) {
    machine.capacity.emplace(kMemory, *kibibytes * 1024);
  }
  const auto cpus =
      NodeSet::parse(read_file(paths.sysfs + "/devices/system/cpu/online").value_or(""));
  if (cpus && !cpus->empty()) {
    machine.cpus = *cpus;
    machine.capacity.emplace(kCpu, std::ssize(*cpus));
  }
  if (const auto pids = read_integer(paths.procfs + "/sys/kernel/pid_max")) {
    const auto threads = read_integer(paths.procfs + "/sys/kernel/threads-max");
    machine.capacity.emplace(kPid, std::min(*pids, threads.value_or(*pids)));
  }
  const auto storage = file_system_size(kubelet.state_directory);
  if (storage && (!kubelet.settings || kubelet.settings->storage_isolation.value)) {
    machine.capacity.emplace(kStorage, *storage);
  }
  return machine;
}

}  // namespace hugeward
