#include "cli/flags/common.hpp"

#include "model/error.hpp"
#include "model/text.hpp"
#include "probes/load.hpp"

namespace hugeward {
namespace {

void declare_directory_flag(Flags& flags, const std::string& name, const std::string& help,
                            std::string& directory) {
  flags.parsed({name, directory, help}, [&directory](const std::string& value) {
    if (value.empty()) {
      throw Error("the path is empty");
    }
    const std::size_t last = value.find_last_not_of('/');
    directory = last == std::string::npos ? "/" : value.substr(0, last + 1);
  });
}

}  // namespace

void declare_path_flags(Flags& flags, HostPaths& paths) {
  flags.section("Host");
  declare_directory_flag(flags, "--path.sysfs", "Where the host's sysfs is mounted", paths.sysfs);
  declare_directory_flag(flags, "--path.procfs", "Where the host's procfs is mounted",
                         paths.procfs);
  declare_directory_flag(flags, "--path.rootfs", "Where the host's root is mounted", paths.rootfs);
}

void declare_runtime_dir_flag(Flags& flags, std::string& directory) {
  directory = "/run/hugeward";
  flags.section("Host");
  declare_directory_flag(flags, "--runtime-dir", "Where the agent keeps its socket", directory);
}

void declare_state_dir_flag(Flags& flags, std::string& directory) {
  directory = "/var/lib/hugeward";
  flags.section("Host");
  declare_directory_flag(flags, "--state-dir", "Where the agent stores its history", directory);
}

void declare_probe_flag(Flags& flags, std::vector<std::string>& disabled) {
  flags.section("Host");
  flags.parsed({"--disable-probe", "mbind,cpuset", "Probes to do without, or \"all\" for no BPF"},
               [&disabled](const std::string& list) {
                 for (const std::string_view name : split(list, ',')) {
                   check_probe_name(trim(name));
                   disabled.emplace_back(trim(name));
                 }
               });
}

}  // namespace hugeward
