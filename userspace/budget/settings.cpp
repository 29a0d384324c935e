#include "budget/settings.hpp"

#include <algorithm>
#include <array>

#include "model/error.hpp"
#include "model/spelling.hpp"
#include "model/text.hpp"

namespace hugeward {

bool Settings::enforces(std::string_view target) const {
  return std::ranges::contains(targets.value, target);
}

bool Settings::reserves_hugepages() const {
  const auto hugepages = [](const auto& entry) { return is_hugepages(entry.first); };
  return std::ranges::any_of(system.amounts, hugepages) ||
         std::ranges::any_of(kube.amounts, hugepages);
}

Resources Settings::reserved_on_nodes() const {
  Resources sums;
  for (const auto& [entry, origin] : reserved_memory) {
    sums[entry.resource] = sums[entry.resource] + entry.amount;
  }
  return sums;
}

Resources Settings::reserved_on(NodeId node) const {
  Resources amounts;
  for (const auto& [entry, origin] : reserved_memory) {
    if (entry.node == node && entry.amount > Quantity()) {
      amounts[entry.resource] = entry.amount;
    }
  }
  return amounts;
}

Resources amounts_of(const SettingMap& reserved) {
  Resources amounts;
  for (const auto& [resource, setting] : reserved) {
    try {
      amounts.emplace(resource, parse_reserved_amount(resource, setting.value));
    } catch (const Error&) {
      continue;  // validation reports it
    }
  }
  return amounts;
}

void require_valid_targets(const std::vector<std::string>& targets) {
  constexpr std::array<std::string_view, 6> kTargets{"none",
                                                     "pods",
                                                     "system-reserved",
                                                     "kube-reserved",
                                                     "system-reserved-compressible",
                                                     "kube-reserved-compressible"};
  for (const std::string& target : targets) {
    if (!std::ranges::contains(kTargets, target)) {
      throw Error(
          "\"{}\" is not a target: they are pods, system-reserved and kube-reserved (both also "
          "with -compressible), or none{}",
          printable(target), nearest_hint(target, {kTargets.begin(), kTargets.end()}));
    }
    if (std::ranges::count(targets, target) > 1) {
      throw Error("{} is listed twice", target);
    }
    if (target == "none" && targets.size() > 1) {
      throw Error("none cannot stand beside another target");
    }
    if (std::ranges::contains(targets, target + "-compressible")) {
      throw Error("{0} and {0}-compressible exclude each other", target);
    }
  }
}

}  // namespace hugeward
