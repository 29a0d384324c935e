#include "kubelet/reading.hpp"

#include <algorithm>

#include "kubelet/config_file.hpp"
#include "kubelet/document.hpp"
#include "kubelet/drop_ins.hpp"
#include "kubelet/given_file.hpp"
#include "kubelet/launch.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::string_view kStateDirectory = "/var/lib/kubelet";

void apply_file(Settings& settings, const RootedPath& file, ConfigRole role, FileLog& files) {
  apply_config(settings, files.read(file, kDocumentSizeLimit), role, printable(file.path));
}

void apply_drop_ins(Settings& settings, const std::vector<RootedPath>& drop_ins, FileLog& files) {
  // The kubelet serialises the main file before merging, and that drops an empty list.
  if (settings.targets.value.empty()) {
    settings.targets = Settings().targets;
  }
  for (const RootedPath& file : drop_ins) {
    apply_file(settings, file, ConfigRole::drop_in, files);
  }
}

void apply_reserved_cpus(Settings& settings) {
  const auto& [list, origin] = settings.reserved_cpus;
  if (list.empty()) {
    return;
  }
  const auto cpus = NodeSet::parse(list);
  if (!cpus || list.contains(' ')) {
    throw Error("reservedSystemCPUs ({}): \"{}\" is not a list of CPUs, such as 0-1,32-33", origin,
                printable(list));
  }
  settings.system.amounts[std::string(kCpu)] = {std::to_string(cpus->size()), origin};
  settings.kube.amounts.erase(std::string(kCpu));
}

Settings settings_of(const Launch& launch, FileLog& files) {
  Settings settings = launch.base;
  if (const auto file = last_value_of(launch.arguments, "config"); !file.empty()) {
    apply_file(settings, launch.path(file), ConfigRole::main, files);
  }
  if (const auto directory = last_value_of(launch.arguments, "config-dir"); !directory.empty()) {
    apply_drop_ins(settings, drop_ins_below(launch.path(directory), files), files);
  }
  if (!launch.drop_ins.empty()) {
    apply_drop_ins(settings, launch.drop_ins, files);
  }
  apply_arguments(settings, launch.arguments, launch.name + " flags");
  apply_reserved_cpus(settings);
  return settings;
}

Launch named_launch(const HostPaths& paths, const ReservationOptions& options, FileLog& files) {
  const auto locate = [&](const std::string& path) {
    const RootedPath here{"/", path};
    return here.exists() || !path.starts_with('/') ? here : RootedPath{paths.rootfs, path};
  };
  Launch launch;
  if (!options.kubelet_config.empty()) {
    const RootedPath file = locate(options.kubelet_config);
    launch = given_launch(files.read(file, kDocumentSizeLimit), file, paths.rootfs, files);
  }
  if (!options.kubelet_config_dir.empty()) {
    launch.arguments.emplace_back("--config-dir=");  // ours takes the place of one in the file
    std::ranges::move(drop_ins_below(locate(options.kubelet_config_dir), files),
                      std::back_inserter(launch.drop_ins));
  }
  return launch;
}

void read_into(Reading& reading, const HostPaths& paths, const ReservationOptions& options,
               const std::optional<KubeletProcess>& process, FileLog& files) {
  if (reading.named) {
    if (process && process->program == Program::kubelet) {
      reading.state_directory.path = last_value_of(process->arguments, "root-dir", kStateDirectory);
    }
    reading.source = printable(options.kubelet_config.empty() ? options.kubelet_config_dir
                                                              : options.kubelet_config);
    const Launch launch = named_launch(paths, options, files);
    reading.all_arguments = launch.all_arguments;
    reading.pools = launch.pools;
    reading.settings = settings_of(launch, files);
    return;
  }
  const auto launch =
      process ? launch_of(*process, paths.rootfs, files) : installed_launch(paths.rootfs, files);
  if (!launch) {
    reading.source.clear();
    return;
  }
  reading.source = process ? fmt::format("{}, pid {}", launch->name, process->pid)
                           : fmt::format("{}'s files; no kubelet is seen running", launch->name);
  reading.all_arguments = launch->all_arguments;
  reading.state_directory =
      launch->path(last_value_of(launch->arguments, "root-dir", kStateDirectory));
  reading.settings = settings_of(*launch, files);
}

}  // namespace

Reading read_kubelet(const HostPaths& paths, const ReservationOptions& options,
                     const std::optional<KubeletProcess>& process, FileLog& files) {
  Reading reading{.state_directory = {paths.rootfs, std::string(kStateDirectory)}};
  if (options.no_kubelet) {
    return reading;
  }
  reading.source = "kubelet";
  reading.named = !options.kubelet_config.empty() || !options.kubelet_config_dir.empty();
  try {
    read_into(reading, paths, options, process, files);
  } catch (const Unreadable& error) {
    reading.unreadable = error.what();
  } catch (const Error& error) {
    reading.refusal = {PlanVerdict::refused, "bad_file", error.what(),
                       "correct it: the kubelet does not start with it"};
  }
  return reading;
}

}  // namespace hugeward
