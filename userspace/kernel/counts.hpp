#pragma once

#include <compare>
#include <cstdint>
#include <map>

#include "kernel/ids.hpp"
#include "model/failure.hpp"

namespace hugeward {

// The pages of one size that a cgroup has taken on one NUMA node. Several accounts can have the
// same cgroup, size and node; their counts add up.
struct Account {
  CgroupId cgroup = 0;
  CgroupId promiser = 0;  // for pages of a shared file that another cgroup mapped first
  PageSize size;
  NodeId node = 0;
  Pages used = 0;
  std::int64_t taken = 0;  // since the account was opened

  bool operator==(const Account&) const = default;
};

using AccountId = std::size_t;
using Accounts = std::map<AccountId, Account>;
// How many pages of each size some cgroups have taken in a while. It is 0 if they only freed some.
using ActiveCgroups = std::map<CgroupId, std::map<PageSize, Pages>>;

struct RefusalKey {
  CgroupId cgroup = 0;
  PageSize size;
  Cause cause = Cause::unknown;

  auto operator<=>(const RefusalKey&) const = default;
};

// Counted since the programs were attached.
struct Tallies {
  std::map<RefusalKey, std::int64_t> refusals;
  std::map<std::pair<PageSize, NodeId>, std::int64_t> spills;  // by the node that was wanted
};

// What is worth reading again.
struct KernelChanges {
  bool accounts = false;
  bool mappings = false;
  bool tallies = false;
};

}  // namespace hugeward
