#include "report/metrics/enforcement.hpp"

namespace hugeward {

void EnforcementMetrics::update(const Enforcement& enforcement) {
  const Series::Label dry_run{"dry_run", enforcement.dry_run ? "true" : "false"};
  for (const auto& [part, in_force] : enforcement.in_force) {
    in_force_.add({.value = in_force ? 1.0 : 0.0, .labels = {{{"part", name_of(part)}, dry_run}}});
  }
  for (const ActionKind& kind : kActionKinds) {
    if (enforcement.in_force.contains(kind.part)) {
      const auto count = enforcement.actions.contains(kind) ? enforcement.actions.at(kind) : 0;
      actions_.add(
          {.value = static_cast<double>(count), .labels = {{{"action", kind.name}, dry_run}}});
    }
  }
  for (const auto& [key, pages] : enforcement.limit_targets) {
    limit_target_.add({.value = static_cast<double>(key.first.bytes_of(pages)),
                       .size = key.first,
                       .labels = {{{"group", name_of(key.second)}}}});
  }
  for (const auto& [place, pages] : enforcement.hold_targets) {
    hold_target_.add({static_cast<double>(place.first.bytes_of(pages)), place.second, place.first});
  }
  for (Family* family : {&in_force_, &actions_, &limit_target_, &hold_target_}) {
    family->commit();
  }
}

void EnforcementMetrics::collect(std::vector<Fragment*>& fragments) {
  for (Family* family : {&in_force_, &actions_, &limit_target_, &hold_target_}) {
    family->collect(fragments);
  }
}

}  // namespace hugeward
