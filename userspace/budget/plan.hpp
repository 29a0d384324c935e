#pragma once

#include <optional>

#include "budget/allocation.hpp"
#include "budget/problem.hpp"
#include "model/budget.hpp"

namespace hugeward {

struct PlanInput {
  Machine machine;
  // The settings that the kubelet will start with. Its validation applies only to these, because
  // the rest of `effective` is hugeward's own and the kubelet never sees it.
  std::optional<Settings> kubelet;
  Settings effective;
};

struct Plan {
  Allocation allocation;
  Problems problems;  // worst first

  bool has(PlanVerdict at_least) const {
    return !problems.empty() && problems.front().verdict <= at_least;
  }
  void add(const Problems& more);
};

Plan plan_for(const PlanInput& input);

// The plan in pages, as the agent needs it.
Budget budget_of(const Plan& plan, const Settings& effective);

}  // namespace hugeward
