#include "model/workload.hpp"

#include <algorithm>
#include <utility>

#include "model/text.hpp"

namespace hugeward {

std::string_view name_of(Group group) {
  constexpr ByGroup<std::string_view> kNames{
      {"pods", "system", "kube", "other", "held", "unknown"}};
  return kNames[group];
}

bool is_within(std::string_view cgroup, std::string_view ancestor) {
  return !ancestor.empty() && cgroup.starts_with(ancestor) &&
         (ancestor == "/" || cgroup.size() == ancestor.size() || cgroup[ancestor.size()] == '/');
}

std::optional<std::string_view> parent_of(std::string_view cgroup) {
  const std::size_t slash = cgroup.rfind('/');
  if (cgroup == "/" || slash == std::string_view::npos) {
    return std::nullopt;
  }
  return cgroup.substr(0, std::max<std::size_t>(slash, 1));
}

Group CgroupLayout::group_of(std::string_view cgroup) const {
  const std::array<std::pair<std::string_view, Group>, 4> roots{
      {{kHeld, Group::held}, {pods, Group::pods}, {system, Group::system}, {kube, Group::kube}}};
  std::pair<std::string_view, Group> nearest{"", Group::other};
  for (const auto& root : roots) {
    if (root.first.size() > nearest.first.size() && is_within(cgroup, root.first)) {
      nearest = root;
    }
  }
  return nearest.second;
}

bool CgroupLayout::is_owner(Group group) const {
  return group == Group::system || group == Group::kube ||
         (group == Group::other && system.empty() && (kube.empty() || !reserved_for_kube_alone));
}

std::string Workload::label() const {
  if (group == Group::held) {
    return "hugeward's hold";
  }
  if (!pod.empty()) {
    return printable(pod_namespace + "/" + pod);
  }
  return printable(unit.empty() ? cgroup : unit);
}

std::string Workload::identity() const {
  return pod.empty() ? cgroup : pod_namespace + "/" + pod + "/" + container;
}

bool Workload::is_personal() const {
  return group == Group::other && is_within(cgroup, "/user.slice");
}

}  // namespace hugeward
