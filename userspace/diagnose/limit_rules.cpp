#include <fmt/core.h>

#include <algorithm>

#include "diagnose/lookup.hpp"
#include "diagnose/phrases.hpp"
#include "diagnose/rules.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

struct OverLimit {
  std::string_view cgroup;
  Pages limit = 0;
  Pages used = 0;
  Pages promised = 0;
  bool personal = false;

  Pages excess() const { return used + promised - limit; }
};

void add_victims(const Snapshot& snapshot, PageSize size, const OverLimit& over,
                 std::vector<Victim>& victims) {
  for (const Promise& promise : promises_of(snapshot)) {
    if (promise.size == size && promise.will_be_touched && is_within(promise.cgroup, over.cgroup)) {
      victims.push_back(victim_of(promise.workload, Cause::cgroup_limit, {}));
    }
  }
}

Finding over_limit_finding(const Snapshot& snapshot, PageSize size, const OverLimit& over) {
  const std::string cgroup = printable(over.cgroup);
  const auto is_below = [&](const Promise& promise) {
    return is_within(promise.cgroup, over.cgroup);
  };
  return {finding_kind("mapping_over_limit"),
          {},
          size,
          cgroup,
          fmt::format("SIGBUS is coming from a limit of {}: cgroup {} has {} in use and {} more "
                      "mapped; {}",
                      phrase::pages(over.limit, size), cgroup, over.used, over.promised,
                      phrase::promisees(snapshot, size, is_below)),
          fmt::format("raise its {} to at least {} before the pages are touched, or restart the "
                      "program with a smaller mapping",
                      phrase::limit_file(size, false),
                      phrase::amount(size.bytes_of(over.used + over.promised)))};
}

void find_over_limit(const Claims& claims, Findings& findings) {
  const Snapshot& snapshot = claims.snapshot();
  const PageSize size = claims.pool().size;
  std::vector<OverLimit> found;
  for (const auto& [cgroup, promised] : claims.promised_below_limits()) {
    const Workload limited{std::string(cgroup), snapshot.layout.group_of(cgroup)};
    const OverLimit over{cgroup, limits_of(snapshot, cgroup, size).touch.value_or(0),
                         charges_of(snapshot, cgroup, size).used, promised, limited.is_personal()};
    if (promised > 0 && over.excess() > 0) {
      found.push_back(over);
    }
  }
  std::ranges::stable_sort(
      found, {}, [](const OverLimit& over) { return std::pair(over.personal, -over.excess()); });
  const std::span named = std::span(found).first(std::min(found.size(), kMostSubjects));
  std::ranges::sort(named, {}, &OverLimit::cgroup);
  for (const OverLimit& over : named) {
    findings.push_back(over_limit_finding(snapshot, size, over));
    add_victims(snapshot, size, over, findings.back().victims);
  }
  for (const OverLimit& over : std::span(found).subspan(named.size())) {
    add_victims(snapshot, size, over, findings.back().victims);
  }
  if (found.size() > kMostSubjects) {
    findings.back().message +=
        fmt::format("; {} more cgroups are over their limits", found.size() - kMostSubjects);
  }
}

// Whether this cgroup's limit refuses a touch that mmap, and the pool, would have allowed.
bool is_trap(const Claims& claims, std::string_view cgroup, Pages limit) {
  const Pool& pool = claims.pool();
  const auto binds_first = [&](std::string_view from, std::optional<Pages> Limits::* which) {
    const auto lowest = binding_limit(claims.snapshot().cgroups, from, pool.size, which);
    return lowest && lowest->pages <= limit;
  };
  return limit < pool.capacity() + pool.overcommit && !binds_first(cgroup, &Limits::map) &&
         !binds_first(parent_of(cgroup).value_or(""), &Limits::touch);
}

void find_traps(const Claims& claims, Findings& findings) {
  const PageSize size = claims.pool().size;
  std::vector<std::string> traps;
  for (const auto& [path, cgroup] : claims.snapshot().cgroups) {
    const auto found = cgroup.limits.find(size);
    const Limits limits = found == cgroup.limits.end() ? Limits{} : found->second;
    if (limits.touch && limits.touch != limits.map && is_trap(claims, path, *limits.touch)) {
      traps.push_back(fmt::format("{} (limit {})", printable(path), *limits.touch));
    }
  }
  if (traps.empty()) {
    return;
  }
  findings.push_back(
      {finding_kind("limit_trap"),
       {},
       size,
       "",
       fmt::format("a limit lets programs map more {} pages than they may touch, so they get "
                   "SIGBUS where they could fall back: {}",
                   size.name(), phrase::list(std::move(traps))),
       fmt::format(
           "write the value of {} to {} too, as runc does since 1.1.10, or remove the limit",
           phrase::limit_file(size, false), phrase::limit_file(size, true))});
}

}  // namespace

void judge_limits(const Claims& claims, Findings& findings) {
  find_over_limit(claims, findings);
  find_traps(claims, findings);
}

}  // namespace hugeward
