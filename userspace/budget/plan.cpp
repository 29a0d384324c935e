#include "budget/plan.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "budget/refusals.hpp"
#include "budget/traps.hpp"

namespace hugeward {

void Plan::add(const Problems& more) {
  auto said = problems | std::views::transform(&Problem::message) | std::ranges::to<std::set>();
  for (const Problem& problem : more) {
    if (said.insert(problem.message).second) {
      problems.push_back(problem);
    }
  }
  std::ranges::stable_sort(problems, {}, &Problem::verdict);
}

Plan plan_for(const PlanInput& input) {
  const auto& [machine, kubelet, effective] = input;
  const bool is_static = kubelet && kubelet->is_static();
  Plan plan{allocate(effective, machine, is_static ? kubelet->reserved_on_nodes() : Resources{})};

  Problems own;
  check_targets(effective, own);
  check_capacity(effective, machine, own);
  for (Problem& problem : own) {
    problem.verdict = PlanVerdict::unmet;
  }
  Problems problems = kubelet ? kubelet_refusals(*kubelet, machine) : Problems{};
  problems.append_range(own);
  check_reservations(effective, machine, problems);
  if (kubelet) {
    check_zero_limits(*kubelet, effective, machine, problems);
  }
  plan.add(problems);
  return plan;
}

Budget budget_of(const Plan& plan, const Settings& effective) {
  Budget budget;
  budget.targets = {effective.enforces("pods"), effective.enforces(kSystemReserved.target),
                    effective.enforces(kKubeReserved.target)};
  for (const auto& [resource, share] : plan.allocation.total) {
    const auto size = page_size_of(resource);
    if (!size || share.reserved == Quantity()) {
      continue;
    }
    // Cap absurd amounts, so that later sums and products cannot overflow.
    const auto pages = [&](const Quantity& amount) {
      return size->pages_for(std::min(amount.value(), Bytes{1} << 56));
    };
    Reservation& reservation = budget.reservations[*size];
    reservation = {pages(share.system), pages(share.kube), pages(share.reserved)};
    for (const auto& [node, shares] : plan.allocation.nodes) {
      if (const Pages reserved = pages(shares.at(resource).reserved); reserved > 0) {
        reservation.by_node[node] = reserved;
      }
    }
  }
  for (const Problem& problem : plan.problems) {
    if (problem.verdict <= PlanVerdict::unmet) {
      budget.problems.push_back({problem.message, problem.advice});
    }
  }
  return budget;
}

}  // namespace hugeward
