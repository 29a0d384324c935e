#include <fmt/core.h>

#include <chrono>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "diagnose/phrases.hpp"
#include "diagnose/rules.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

// A fault may be refused a few times while reclaim catches up.
constexpr std::chrono::seconds kStalledAfter{1};
constexpr std::int64_t kLeastRetries = 10;
constexpr std::chrono::seconds kStallEndsAfter{3};

bool is_stalled(const Failure& failure, Instant now) {
  return failure.cause == Cause::memory_limit && failure.retried &&
         failure.count >= kLeastRetries && failure.last - failure.first >= kStalledAfter &&
         now - failure.last < kStallEndsAfter;
}

void find_stalls(const Snapshot& snapshot, Findings& findings) {
  // Logged-in users come last, so that theirs are the ones to go unnamed.
  std::map<std::tuple<PageSize, bool, std::string_view>, std::vector<const Failure*>> by_limit;
  for (const Failure& failure : snapshot.failures) {
    if (is_stalled(failure, snapshot.time)) {
      by_limit[{failure.size, failure.workload->is_personal(), failure.bound.cgroup}].push_back(
          &failure);
    }
  }
  std::map<PageSize, std::size_t> raised;
  for (const auto& [key, failures] : by_limit) {
    const Failure& latest = *failures.back();
    std::set<std::string> processes;
    std::vector<Victim> victims;
    for (const Failure* failure : failures) {
      processes.insert(phrase::process(failure->process, *failure->workload));
      victims.push_back(victim_of(failure->workload, failure->cause, {}));
    }
    if (++raised[latest.size] > kMostSubjects) {
      std::ranges::move(victims, std::back_inserter(findings.back().victims));
      continue;
    }
    const std::string cgroup = printable(latest.bound.cgroup);
    findings.push_back(
        {finding_kind("fault_stalled"),
         {},
         latest.size,
         cgroup,
         fmt::format("{} {} in a page fault that memory.max keeps refusing: hugepages count as "
                     "memory here, and cgroup {} uses {} of its {}",
                     phrase::list({processes.begin(), processes.end()}),
                     processes.size() == 1 ? "spins" : "spin", cgroup,
                     phrase::amount(latest.bound.used), phrase::amount(latest.bound.limit)),
         "no signal or OOM kill will end this: raise that memory.max by the hugepages that the "
         "program needs, and it carries on",
         std::move(victims)});
  }
}

void find_spills(const Snapshot& snapshot, Findings& findings) {
  struct Spilled {
    phrase::Tally workloads;
    NodeSet landed;
    Pages pages = 0;
  };
  std::map<std::pair<PageSize, NodeId>, Spilled> by_node;
  for (const Spill& spill : snapshot.spills) {
    Spilled& spilled = by_node[{spill.size, spill.wanted}];
    spilled.workloads.add(phrase::process(spill.process, *spill.workload), spill.count);
    spilled.landed.insert(spill.landed);
    spilled.pages += spill.count;
  }
  for (const auto& [key, spilled] : by_node) {
    const auto [size, node] = key;
    findings.push_back(
        {finding_kind("numa_spill"),
         {node},
         size,
         "",
         phrase::clauses(
             {fmt::format("{} wanted on node {} came from {} in the last five minutes: {}",
                          phrase::pages(spilled.pages, size), node, phrase::nodes(spilled.landed),
                          spilled.workloads.text("got")),
              phrase::with_suffix(phrase::users(snapshot, size, {node}),
                                  fmt::format(" on node {}", node))}),
         fmt::format("remote pages are slower, and DPDK gives them back and shrinks its buffers: "
                     "free or add pages on node {}, then restart what spilled",
                     node)});
  }
}

}  // namespace

void judge_incidents(const Snapshot& snapshot, Findings& findings) {
  find_stalls(snapshot, findings);
  find_spills(snapshot, findings);
}

}  // namespace hugeward
