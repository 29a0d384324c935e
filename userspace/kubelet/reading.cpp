#include "kubelet/reading.hpp"

#include <fcntl.h>

#include "kubelet/config_file.hpp"
#include "kubelet/document.hpp"
#include "kubelet/launch.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::string_view kStateDirectory = "/var/lib/kubelet";
constexpr std::size_t kDropInLimit = 256;  // files and directories of any name

void apply_file(Settings& settings, const RootedPath& file, ConfigRole role, FileLog& files) {
  apply_config(settings, files.read(file, kDocumentSizeLimit), role, printable(file.path));
}

// Walks depth first, in order of name. Like the kubelet, it does not follow links to directories.
void apply_drop_ins(Settings& settings, const RootedPath& top, FileLog& files) {
  if (!files.exists(top)) {
    throw Unreadable("cannot read {}: {}", printable(top.path), errno_text(ENOENT));
  }
  // The kubelet serialises the main file before merging, and that drops an empty list.
  if (settings.targets.value.empty()) {
    settings.targets = Settings().targets;
  }
  std::size_t seen = 0;
  for (std::vector pending{top}; !pending.empty();) {
    const RootedPath path = std::move(pending.back());
    pending.pop_back();
    if (path.open(O_PATH | O_DIRECTORY | (path == top ? 0 : O_NOFOLLOW))) {
      files.look_at(path);
      if (!path.open(O_RDONLY)) {
        throw Unreadable("cannot read {}: {}", printable(path.path), errno_text());
      }
      const auto names = path.names();
      if ((seen += names.size()) > kDropInLimit) {
        throw Unreadable("cannot read {}: it has more than {} entries", printable(top.path),
                         kDropInLimit);
      }
      for (auto name = names.rbegin(); name != names.rend(); ++name) {
        pending.push_back(path / *name);
      }
    } else if (path.path.ends_with(".conf")) {
      apply_file(settings, path, ConfigRole::drop_in, files);
    }
  }
}

void apply_reserved_cpus(Settings& settings) {
  const auto& [list, origin] = settings.reserved_cpus;
  if (list.empty()) {
    return;
  }
  const auto cpus = NodeSet::parse(list);
  if (!cpus || list.find(' ') != std::string::npos) {
    throw Error("reservedSystemCPUs ({}): \"{}\" is not a list of CPUs, such as 0-1,32-33", origin,
                printable(list));
  }
  settings.system.amounts[std::string(kCpu)] = {std::to_string(cpus->size()), origin};
  settings.kube.amounts.erase(std::string(kCpu));
}

Settings settings_of(const Launch& launch, FileLog& files) {
  Settings settings;
  if (const auto file = last_value_of(launch.arguments, "config"); !file.empty()) {
    apply_file(settings, launch.path(file), ConfigRole::main, files);
  }
  if (const auto directory = last_value_of(launch.arguments, "config-dir"); !directory.empty()) {
    apply_drop_ins(settings, launch.path(directory), files);
  }
  apply_arguments(settings, launch.arguments, launch.name + " flags");
  apply_reserved_cpus(settings);
  return settings;
}

Settings named_settings(const HostPaths& paths, const ReservationOptions& options, FileLog& files) {
  const auto locate = [&](const std::string& path) {
    const RootedPath here{"/", path};
    return here.exists() || !path.starts_with('/') ? here : RootedPath{paths.rootfs, path};
  };
  Settings settings;
  if (!options.kubelet_config.empty()) {
    apply_file(settings, locate(options.kubelet_config), ConfigRole::given, files);
  }
  if (!options.kubelet_config_dir.empty()) {
    apply_drop_ins(settings, locate(options.kubelet_config_dir), files);
  }
  apply_reserved_cpus(settings);
  return settings;
}

void read_into(Reading& reading, const HostPaths& paths, const ReservationOptions& options,
               const std::optional<KubeletProcess>& process, FileLog& files) {
  if (reading.named) {
    if (process && process->program == Program::kubelet) {
      reading.state_directory.path = last_value_of(process->arguments, "root-dir", kStateDirectory);
    }
    reading.source = printable(options.kubelet_config.empty() ? options.kubelet_config_dir
                                                              : options.kubelet_config);
    reading.settings = named_settings(paths, options, files);
    reading.all_arguments = !reading.settings->sized_on_node;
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
