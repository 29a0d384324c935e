#include "budget/traps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "budget/allocation.hpp"
#include "budget/static_policy.hpp"
#include "budget/wording.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

std::string size_advice(const Machine& machine) {
  std::vector<std::string> names;
  for (const auto& [resource, capacity] : machine.capacity) {
    if (is_hugepages(resource)) {
      names.push_back(resource);
    }
  }
  return names.empty() ? "remove it: the machine has no hugepages"
                       : fmt::format("remove it, or name a size that the machine has: {}",
                                     fmt::join(names, ", "));
}

// False if the machine has no pool of that name.
bool check_name(std::string_view field, const std::string& resource, const std::string& origin,
                const Machine& machine, Problems& problems) {
  if (machine.capacity.contains(resource)) {
    return true;
  }
  const auto size = page_size_of(resource);
  const auto subject =
      fmt::format("{} in {} ({}) reserves nothing", printable(resource), field, origin);
  if (size && machine.capacity.contains(size->resource())) {
    problems.push_back({PlanVerdict::unmet, "size_alias",
                        subject + ": names must be spelt as the kubelet spells them",
                        fmt::format("write {}", size->resource())});
  } else {
    problems.push_back({PlanVerdict::unmet, "no_such_size",
                        subject + ": the machine has no such page size", size_advice(machine)});
  }
  return false;
}

void check_node_amount(const Sourced<NodeAmount>& sourced, const Machine& machine,
                       Problems& problems) {
  const auto& [entry, origin] = sourced;
  if (!machine.nodes.contains(entry.node)) {
    problems.push_back(missing_node(sourced, machine, PlanVerdict::unmet));
    return;
  }
  const Resources& node = machine.nodes.at(entry.node);
  const bool memory = entry.resource == kMemory;
  const Quantity room = amount_of(node, entry.resource) - (memory ? pools_in(node) : Quantity());
  const auto size = page_size_of(entry.resource);
  const auto subject = fmt::format("node {} reserves {} of {} ({})", entry.node,
                                   entry.amount.to_string(), entry.resource, origin);
  if (entry.amount > room && (!memory || node.contains(kMemory))) {
    problems.push_back(
        {PlanVerdict::unmet, "exceeds_node",
         fmt::format("{}, which exceeds its capacity of {}", subject, room.to_string()),
         fmt::format("reserve {} less there, or {} by as much", (entry.amount - room).to_string(),
                     memory ? "shrink its pools" : "grow its pool")});
  } else if (entry.amount < Quantity() || (size && entry.amount.value() % size->bytes != 0)) {
    problems.push_back({PlanVerdict::unmet, "bad_value", subject + ", which is no number of pages",
                        "reserve a positive multiple of the page size"});
  }
}

void check_sums_within_totals(const Settings& settings, const Machine& machine,
                              Problems& problems) {
  for (const auto& [resource, sum] : settings.reserved_on_nodes()) {
    if (!is_hugepages(resource) || !machine.capacity.contains(resource)) {
      continue;
    }
    const Quantity total = share_of(settings, machine, resource).reserved;
    if (total > Quantity() && sum > total) {
      problems.push_back(
          {PlanVerdict::unmet, "nodes_exceed_total",
           fmt::format("the nodes reserve {} of {}, more than the total: {}", sum.to_string(),
                       resource, terms_in_words(settings, machine, resource)),
           fmt::format("raise the total to {}, or leave it out: the nodes imply it",
                       sum.to_string())});
    }
  }
}

}  // namespace

void check_reservations(const Settings& settings, const Machine& machine, Problems& problems) {
  for (const ReservedKind& kind : {kSystemReserved, kKubeReserved}) {
    const SettingMap& reserved = kind.of(settings).amounts;
    for (const auto& [resource, amount] : amounts_of(reserved)) {
      if (is_hugepages(resource) && amount > Quantity()) {
        check_name(kind.field, resource, reserved.at(resource).origin, machine, problems);
      }
    }
  }
  for (const auto& entry : settings.reserved_memory) {
    const std::string& resource = entry.value.resource;
    if (is_hugepages(resource)
            ? check_name("reservedMemory", resource, entry.origin, machine, problems)
            : resource == kMemory && settings.is_static()) {
      check_node_amount(entry, machine, problems);
    }
  }
  if (!std::ranges::contains(problems, "static_mismatch", &Problem::name)) {
    check_sums_within_totals(settings, machine, problems);
  }
  for (const auto& [what, origin] : settings.ignored) {
    problems.push_back({PlanVerdict::warning, "ignored_key",
                        fmt::format("the kubelet ignores {} ({})", what, origin),
                        "correct it or remove it"});
  }
  if (!settings.is_static() && settings.reserved_on_nodes().contains(kMemory)) {
    problems.push_back({PlanVerdict::warning, "no_effect",
                        "memory in reservedMemory has no effect under the None policy",
                        "set memoryManagerPolicy to Static, or remove it"});
  }
}

void check_zero_limits(const Settings& kubelet, const Settings& effective, const Machine& machine,
                       Problems& problems) {
  const Allocation allocation = allocate(effective, machine);
  for (const ReservedKind& kind : {kSystemReserved, kKubeReserved}) {
    const std::string& cgroup = kind.of(kubelet).cgroup.value;
    if (!kind.enforced_in(kubelet) || cgroup.empty()) {
      continue;
    }
    for (const auto& [resource, limit] : reserved_limits(kubelet, machine, kind)) {
      if (limit > Quantity() || amount_of(machine.capacity, resource) == Quantity()) {
        continue;
      }
      const Share& share = allocation.total.at(resource);
      const Quantity the_others = kind.group == kSystemReserved.group ? share.kube : share.system;
      problems.push_back(
          {share.reserved > the_others ? PlanVerdict::trap : PlanVerdict::warning, "zero_limit",
           fmt::format("the kubelet enforces {} ({}), so it gives {} a {} limit of 0: no daemon "
                       "there can have such a page",
                       kubelet.enforces(kind.target) ? std::string(kind.target)
                                                     : kind.compressible_target(),
                       kubelet.targets.origin, printable(cgroup), resource),
           "if one needs them, run it in another cgroup, or take that target out of the kubelet's "
           "enforceNodeAllocatable"});
    }
  }
}

}  // namespace hugeward
