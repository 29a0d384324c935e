#include "budget/static_policy.hpp"

#include <fmt/core.h>

#include <set>

#include "budget/allocation.hpp"
#include "budget/eviction.hpp"
#include "budget/wording.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

// Returns nothing if the sum depends on a percentage of an unknown capacity.
std::optional<Quantity> required_sum(const Settings& settings, const Machine& machine,
                                     const std::string& resource) {
  const bool known = machine.capacity.contains(resource);
  if (!known && resource != kMemory) {
    return Quantity();
  }
  const Setting* eviction = eviction_setting(settings, resource);
  if (!known && eviction != nullptr && eviction->value.ends_with('%')) {
    return std::nullopt;
  }
  const Share share = share_of(settings, machine, resource);
  return share.reserved + share.eviction;
}

std::string sum_advice(const std::string& resource, const Quantity& sum, const Quantity& required) {
  if (required == Quantity()) {
    return fmt::format(
        "remove {} from reservedMemory, or reserve {} of it in system-reserved too{}", resource,
        sum.to_string(), is_hugepages(resource) ? " (which takes a kubelet with KEP-6252)" : "");
  }
  return fmt::format("{} {} {} reservedMemory's {}, so that its nodes add up to {}",
                     sum < required ? "add" : "take",
                     (sum < required ? required - sum : sum - required).to_string(),
                     sum < required ? "to" : "from", resource, required.to_string());
}

void check_sums(const Settings& settings, const Machine& machine, Problems& problems) {
  const Resources sums = settings.reserved_on_nodes();
  std::set<std::string> resources{std::string(kMemory)};
  for (const Resources* listed : {&sums, &machine.capacity}) {
    for (const auto& [resource, amount] : *listed) {
      resources.insert(is_per_node(resource) ? resource : std::string(kMemory));
    }
  }
  for (const std::string& resource : resources) {
    const Quantity sum = amount_of(sums, resource);
    const Quantity required = required_sum(settings, machine, resource).value_or(sum);
    if (sum != required) {
      problems.push_back(
          {PlanVerdict::refused, "static_mismatch",
           fmt::format("reservedMemory adds up to {} of {}, but the Static policy ({}) needs "
                       "exactly {}: {}",
                       sum.to_string(), printable(resource), settings.memory_manager_policy.origin,
                       required.to_string(),
                       resource == kMemory || machine.capacity.contains(resource)
                           ? terms_in_words(settings, machine, resource)
                           : "the machine has no resource of that name"),
           sum_advice(printable(resource), sum, required)});
    } else if (resource == kMemory && sum <= Quantity()) {
      problems.push_back({PlanVerdict::refused, "static_needs_memory",
                          fmt::format("the Static policy ({}) needs some memory to be reserved",
                                      settings.memory_manager_policy.origin),
                          "reserve memory in system-reserved, and the same in reservedMemory"});
    }
  }
}

}  // namespace

Problem missing_node(const Sourced<NodeAmount>& entry, const Machine& machine,
                     PlanVerdict verdict) {
  return {verdict, "no_such_node",
          fmt::format("reservedMemory ({}) has {} on node {}, but the machine has {}", entry.origin,
                      printable(entry.value.resource), entry.value.node, nodes_in_words(machine)),
          "move the amount to a node that exists"};
}

void check_static_policy(const Settings& settings, const Machine& machine, Problems& problems) {
  for (const auto& entry : settings.reserved_memory) {
    if (!machine.nodes.contains(entry.value.node)) {
      problems.push_back(missing_node(entry, machine, PlanVerdict::refused));
    }
  }
  check_sums(settings, machine, problems);
  for (const auto& [entry, origin] : settings.reserved_memory) {
    if (!entry.amount.converts_to_int64()) {
      problems.push_back(
          {PlanVerdict::refused, "static_spelling",
           fmt::format("reservedMemory ({}): the Static policy cannot convert node {}'s {} as it "
                       "is spelt; it takes no fraction before a binary unit",
                       origin, entry.node, printable(entry.resource)),
           fmt::format("write it as {}", Quantity(entry.amount.value()).to_string())});
    }
  }
}

}  // namespace hugeward
