#include "budget/refusals.hpp"

#include <set>

#include "budget/allocation.hpp"
#include "budget/eviction.hpp"
#include "budget/static_policy.hpp"
#include "budget/wording.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

// Runs a parser, and reports what it throws.
template <typename Parser>
void check_parses(std::string_view field, const std::string& origin, Problems& problems,
                  const Parser& parser) {
  try {
    parser();
  } catch (const Error& error) {
    problems.push_back({PlanVerdict::refused, "bad_value",
                        fmt::format("{} ({}): {}", field, origin, error.what()),
                        "correct the entry or remove it"});
  }
}

void check_choice(std::string_view field, const Setting& setting, std::string_view one,
                  std::string_view other, Problems& problems) {
  if (setting.value != one && setting.value != other) {
    problems.push_back(
        {PlanVerdict::refused, "bad_value",
         fmt::format("{} ({}) cannot be \"{}\"", field, setting.origin, printable(setting.value)),
         fmt::format("write {} or {}, in just that case", one, other)});
  }
}

void check_values(const Settings& settings, Problems& problems) {
  for (const ReservedKind& kind : {kKubeReserved, kSystemReserved}) {
    for (const auto& entry : kind.of(settings).amounts) {
      check_parses(fmt::format("{}.{}", kind.field, printable(entry.first)), entry.second.origin,
                   problems, [&] { parse_reserved_amount(entry.first, entry.second.value); });
    }
  }
  for (const auto& entry : settings.eviction_hard) {
    check_parses("evictionHard", entry.second.origin, problems,
                 [&] { eviction_threshold(entry.first, entry.second.value, {}); });
  }
  check_choice("memoryManagerPolicy", settings.memory_manager_policy, "None", "Static", problems);
  check_choice("cgroupDriver", settings.cgroup_driver, "cgroupfs", "systemd", problems);
}

void check_node_amounts(const Settings& settings, Problems& problems) {
  std::set<std::pair<NodeId, std::string>> seen;
  for (const auto& sourced : settings.reserved_memory) {
    check_parses("reservedMemory", sourced.origin, problems, [&] {
      const NodeAmount& entry = sourced.value;
      if (!is_per_node(entry.resource)) {
        throw Error("a node has memory and hugepages-SIZE, not \"{}\"", printable(entry.resource));
      }
      if (entry.amount == Quantity()) {
        throw Error("{} is 0 on node {}", printable(entry.resource), entry.node);
      }
      if (!seen.emplace(entry.node, entry.resource).second) {
        throw Error("{} is given twice for node {}", printable(entry.resource), entry.node);
      }
    });
  }
}

void check_cgroups(const Settings& settings, Problems& problems) {
  const auto conflict = [&](std::string message, std::string advice) {
    problems.push_back({PlanVerdict::refused, "conflict", std::move(message), std::move(advice)});
  };
  if (!settings.cgroups_per_qos.value && !settings.targets.value.empty() &&
      !settings.enforces("none")) {
    conflict(fmt::format("enforceNodeAllocatable ({}) needs cgroupsPerQOS, which is off ({})",
                         settings.targets.origin, settings.cgroups_per_qos.origin),
             "set enforceNodeAllocatable to [none], or turn cgroupsPerQOS on");
  }
  if (!settings.system_cgroups.value.empty() && settings.cgroup_root.value.empty()) {
    conflict(fmt::format("systemCgroups ({}) needs cgroupRoot", settings.system_cgroups.origin),
             "set cgroupRoot to /");
  }
  for (const ReservedKind& kind : {kSystemReserved, kKubeReserved}) {
    const ReservedSettings& reserved = kind.of(settings);
    if (!settings.reserved_cpus.value.empty() && !reserved.cgroup.value.empty()) {
      conflict(fmt::format("reservedSystemCPUs ({}) and {}Cgroup ({}) exclude each other",
                           settings.reserved_cpus.origin, kind.field, reserved.cgroup.origin),
               "remove one; hugeward's own settings can name the cgroup instead");
    }
    if (kind.enforced_in(settings) && reserved.amounts.empty()) {
      conflict(fmt::format("{} is enforced ({}), but {} is empty", kind.target,
                           settings.targets.origin, kind.field),
               fmt::format("reserve something in {}, or stop enforcing it", kind.field));
    }
  }
}

void check_gate(const Settings& settings, Problems& problems) {
  if (settings.hugepages_gate && !settings.hugepages_gate->value && settings.reserves_hugepages()) {
    problems.push_back({PlanVerdict::refused, "conflict",
                        fmt::format("hugepages are reserved, but the feature gate {} is off ({})",
                                    kHugepagesGate, settings.hugepages_gate->origin),
                        "turn the gate on, or move the hugepages to hugeward's settings"});
  }
}

void check_reserved_cpus(const Settings& settings, const Machine& machine, Problems& problems) {
  const auto cpus = NodeSet::parse(settings.reserved_cpus.value).value_or(NodeSet{});
  if (!machine.cpus.empty() && !machine.cpus.includes(cpus)) {
    problems.push_back(
        {PlanVerdict::refused, "bad_value",
         fmt::format("reservedSystemCPUs ({}) is {}, but only {} are online",
                     settings.reserved_cpus.origin, cpus.to_string(), machine.cpus.to_string()),
         "reserve CPUs that are online"});
  }
}

}  // namespace

void check_targets(const Settings& settings, Problems& problems) {
  check_parses("enforceNodeAllocatable", settings.targets.origin, problems,
               [&] { require_valid_targets(settings.targets.value); });
  for (const ReservedKind& kind : {kSystemReserved, kKubeReserved}) {
    if (kind.enforced_in(settings) && kind.of(settings).cgroup.value.empty()) {
      problems.push_back({PlanVerdict::refused, "conflict",
                          fmt::format("{} is enforced ({}), but no cgroup is named for it",
                                      kind.target, settings.targets.origin),
                          fmt::format("set --{}-cgroup ({}Cgroup), or stop enforcing it",
                                      kind.target, kind.field)});
    }
  }
}

void check_capacity(const Settings& settings, const Machine& machine, Problems& problems) {
  for (const auto& [resource, capacity] : machine.capacity) {
    const Share share = share_of(settings, machine, resource);
    const Quantity excess = share.reserved + share.eviction - capacity;
    if (resource != kPid && excess > Quantity()) {
      problems.push_back(
          {PlanVerdict::refused, "exceeds_capacity",
           fmt::format("the reservation of {} {} exceeds the capacity of {}: {}",
                       (capacity + excess).to_string(), resource, capacity.to_string(),
                       terms_in_words(settings, machine, resource)),
           fmt::format("reserve {} less{}", excess.to_string(),
                       is_hugepages(resource) ? ", or grow the pool by as much" : "")});
    }
  }
}

Problems kubelet_refusals(const Settings& settings, const Machine& machine) {
  Problems problems;
  check_targets(settings, problems);
  check_cgroups(settings, problems);
  check_node_amounts(settings, problems);
  check_values(settings, problems);
  check_gate(settings, problems);
  check_reserved_cpus(settings, machine, problems);
  // Check the sums only if every amount in them is valid.
  if (problems.empty() && settings.is_static()) {
    check_static_policy(settings, machine, problems);
  }
  check_capacity(settings, machine, problems);
  return problems;
}

Problems hugepage_key_refusals(const Settings& settings) {
  const std::string gate_advice =
      settings.hugepages_gate
          ? fmt::format(", and remove the feature gate {}", kHugepagesGate)
          : fmt::format(" (a kubelet that has the KEP needs the feature gate {})", kHugepagesGate);
  Problems problems;
  for (const ReservedKind& kind : {kSystemReserved, kKubeReserved}) {
    for (const auto& [resource, setting] : kind.of(settings).amounts) {
      if (is_hugepages(resource)) {
        problems.push_back(
            {PlanVerdict::refused, "needs_kep_6252",
             fmt::format(
                 "{} ({}): a kubelet without KEP-6252 cannot reserve {}, and does not start",
                 kind.field, setting.origin, printable(resource)),
             fmt::format("move it to hugeward's settings: {} = {}={}{}", kind.target,
                         printable(resource), printable(setting.value), gate_advice)});
      }
    }
  }
  if (problems.empty() && settings.hugepages_gate) {
    problems.push_back({PlanVerdict::refused, "needs_kep_6252",
                        fmt::format("featureGates ({}): a kubelet without KEP-6252 does not know "
                                    "{}, and does not start",
                                    settings.hugepages_gate->origin, kHugepagesGate),
                        "remove the gate"});
  }
  return problems;
}

}  // namespace hugeward
