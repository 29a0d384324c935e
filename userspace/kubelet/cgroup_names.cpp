#include "kubelet/cgroup_names.hpp"

#include <algorithm>
#include <utility>

#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kContainerIdLength = 64;

// Matches "pod<uid>" below kubepods or a QoS cgroup, and "kubepods-burstable-pod<u_id>.slice". A
// static pod's uid need not look like a UUID.
std::string pod_uid_in(std::string_view name, std::string_view parent) {
  if (name.starts_with("pod") &&
      (parent == "kubepods" || parent == "burstable" || parent == "besteffort")) {
    return std::string(name.substr(3));
  }
  const auto end = name.find(".slice");
  const auto slice = name.substr(0, end);
  const auto last = slice.substr(slice.rfind('-') + 1);
  if (end == std::string_view::npos || !slice.contains("kubepods-") || !last.starts_with("pod")) {
    return "";
  }
  std::string uid(last.substr(3));
  std::ranges::replace(uid, '_', '-');
  return uid;
}

// "<id>", "crio-<id>", "cri-containerd-<id>.scope". CRI-O's monitor is not the container.
std::string container_id_in(std::string_view name) {
  name.remove_suffix(name.ends_with(".scope") ? 6 : 0);
  const auto id = name.substr(name.find_last_of("-:") + 1);
  const bool is_id = id.size() == kContainerIdLength && !name.starts_with("crio-conmon-") &&
                     id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return is_id ? std::string(id) : "";
}

bool is_unit(std::string_view name) {
  return name.ends_with(".service") || name.ends_with(".scope");
}

}  // namespace

// Searches from the root down, because a workload can give any name to the cgroups below its own.
CgroupIdentity identify_cgroup(std::string_view cgroup, const CgroupLayout& layout) {
  CgroupIdentity identity{{.cgroup = std::string(cgroup), .group = layout.group_of(cgroup)}};
  Workload& workload = identity.workload;
  std::string_view parent;
  std::size_t length = 0;
  for (const std::string_view name : split(cgroup, '/')) {
    length += name.size() + 1;
    const auto path = cgroup.substr(0, length - 1);
    const auto above = std::exchange(parent, name);
    if (name.empty() || layout.group_of(path) != workload.group) {
      continue;
    }
    if (!workload.pod_uid.empty()) {
      workload.cgroup = path;
      identity.container_id = container_id_in(name);
      break;
    }
    if (workload.pod_uid = pod_uid_in(name, above); !workload.pod_uid.empty()) {
      workload.cgroup = path;
      workload.unit.clear();
      // With a cgroupfs runtime and a systemd kubelet, the name is "<pod's
      // slice>:cri-containerd:<id>".
      if (identity.container_id = container_id_in(name); !identity.container_id.empty()) {
        break;
      }
    } else if (is_unit(name)) {
      workload.cgroup = path;
      workload.unit = name;
      if (!name.starts_with("user@")) {  // a user's own systemd has units of its own
        break;
      }
    }
  }
  return identity;
}

}  // namespace hugeward
