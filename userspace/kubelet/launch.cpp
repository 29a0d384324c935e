#include "kubelet/launch.hpp"

#include <algorithm>
#include <array>

#include "kubelet/document.hpp"
#include "kubelet/rancher.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::string_view kMicrok8sArguments = "/var/snap/microk8s/current/args/kubelet";

struct Distribution {
  const char* name;
  const char* config;
  const char* drop_ins;
  std::array<const char*, 3> flag_files;  // of the form NAME="--flag --flag"
  bool all_arguments = true;
};

constexpr std::array kDistributions{
    Distribution{
        "kubeadm",
        "/var/lib/kubelet/config.yaml",
        nullptr,
        {"/var/lib/kubelet/kubeadm-flags.env", "/etc/default/kubelet", "/etc/sysconfig/kubelet"}},
    Distribution{"EKS",
                 "/etc/kubernetes/kubelet/config.json",
                 "/etc/kubernetes/kubelet/config.json.d",
                 {"/etc/eks/kubelet/environment"}},
    Distribution{"EKS", "/etc/kubernetes/kubelet/kubelet-config.json", nullptr, {}, false},
    Distribution{"GKE", "/home/kubernetes/kubelet-config.yaml", nullptr, {"/etc/default/kubelet"}},
    Distribution{"AKS", "/etc/default/kubeletconfig.json", nullptr, {"/etc/default/kubelet"}},
    Distribution{"Talos", "/etc/kubernetes/kubelet.yaml", nullptr, {}, false},
    Distribution{
        "OpenShift", "/etc/kubernetes/kubelet.conf", "/etc/openshift/kubelet.conf.d", {}, false},
};

std::string read_if_present(const RootedPath& path, FileLog& files) {
  return files.read_if_present(path, kDocumentSizeLimit);
}

Launch microk8s_launch(const RootedPath& file, FileLog& files) {
  std::string text = files.read(file, kDocumentSizeLimit);
  for (const auto& [name, value] :
       {std::pair<std::string_view, std::string_view>{"${SNAP_DATA}", "/var/snap/microk8s/current"},
        {"${SNAP_COMMON}", "/var/snap/microk8s/common"}}) {
    for (auto at = text.find(name); at != std::string::npos; at = text.find(name, at)) {
      text.replace(at, name.size(), value);
    }
  }
  return {"MicroK8s", shell_words(text), file.root};
}

// We do not expand a unit's variables. So we only detect that it has flags, and do not read them.
bool unit_has_flags(const std::string& root, FileLog& files) {
  const RootedPath drop_ins{root, "/etc/systemd/system/kubelet.service.d"};
  std::string text = read_if_present({root, "/etc/systemd/system/kubelet.service"}, files);
  for (const std::string& name : files.exists(drop_ins) ? drop_ins.names() : Arguments{}) {
    text += name.ends_with(".conf") ? read_if_present(drop_ins / name, files) : "";
  }
  return std::ranges::any_of(
      std::array{"reserved", "eviction", "allocatable", "--memory-manager", "--config-dir"},
      [&](const char* word) { return text.contains(word); });
}

std::optional<Launch> distribution_launch(const Distribution& distribution, const std::string& root,
                                          FileLog& files) {
  const RootedPath config{root, distribution.config};
  // kubelet.conf holds the kubelet's settings on OpenShift, but is a kubeconfig everywhere else.
  if (!files.exists(config) ||
      (config.path.ends_with(".conf") &&
       !read_file(config.open(0)).value_or("").contains("KubeletConfiguration"))) {
    return std::nullopt;
  }
  Launch launch{distribution.name, {"--config=" + config.path}, root};
  launch.all_arguments = distribution.all_arguments && !unit_has_flags(root, files);
  if (distribution.drop_ins != nullptr && files.exists({root, distribution.drop_ins})) {
    launch.arguments.push_back(fmt::format("--config-dir={}", distribution.drop_ins));
  }
  for (const char* file : distribution.flag_files) {
    if (file != nullptr) {
      launch.arguments.append_range(flags_in_environment(read_if_present({root, file}, files)));
    }
  }
  return launch;
}

}  // namespace

RootedPath Launch::path(const std::string& given) const {
  return given.starts_with('/') ? RootedPath{root, given} : RootedPath{root, directory} / given;
}

Launch launch_of(const KubeletProcess& process, const std::string& rootfs, FileLog& files) {
  Launch launch{"kubelet", process.arguments, process.root, process.directory};
  if (process.program == Program::k3s) {
    launch = k3s_launch(process.arguments, rootfs, files);
  } else if (process.program == Program::microk8s) {
    launch = microk8s_launch(
        {rootfs, last_value_of(process.arguments, "kubelet-args-file", kMicrok8sArguments)}, files);
  } else {
    // Try the kubelet's own root first, because it may run in a container. That needs
    // CAP_SYS_PTRACE.
    const auto first_file = launch.path(last_value_of(
        process.arguments, "config", last_value_of(process.arguments, "config-dir", "/")));
    const Stamp own_view = Stamp::of(first_file);
    if (own_view.inode == 0 || own_view == Stamp::of({rootfs, first_file.path})) {
      launch.root = rootfs;
    }
  }
  return launch;
}

std::optional<Launch> installed_launch(const std::string& rootfs, FileLog& files) {
  if (const RootedPath file{rootfs, std::string(kMicrok8sArguments)}; files.exists(file)) {
    return microk8s_launch(file, files);
  }
  if (auto launch = installed_rancher_launch(rootfs, /*or_only_configured=*/false, files)) {
    return launch;
  }
  for (const Distribution& distribution : kDistributions) {
    if (auto launch = distribution_launch(distribution, rootfs, files)) {
      return launch;
    }
  }
  return installed_rancher_launch(rootfs, /*or_only_configured=*/true, files);
}

}  // namespace hugeward
