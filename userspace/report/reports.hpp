#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/snapshot.hpp"

// What the commands show, as plain values. The agent sends them as JSON to `status`, `check` and
// `why`. All text in them has been through printable().

namespace hugeward {

struct WorkloadNames {
  std::string label;
  Group group = Group::unknown;
  std::string pod_namespace;
  std::string pod;
  std::string container;
  std::string unit;
};

// A failure or a spill.
struct IncidentReport {
  std::string event;  // "failure" or "spill"
  WallTime first;
  WallTime last;
  std::int64_t count = 1;
  int pid = 0;
  std::string comm;
  std::string cgroup;
  WorkloadNames workload;
  PageSize size;
  std::optional<NodeId> node;  // a failure's only allowed node, or the one that a spill wanted
  std::optional<NodeId> landed;
  std::optional<NodeSet> allowed;
  std::optional<Bytes> asked;
  std::optional<std::string> operation;
  std::optional<std::string> cause;
  std::optional<std::string> outcome;
  std::string message;
};

struct FindingReport {
  std::string name;
  Severity severity = Severity::warning;
  NodeSet nodes;
  std::optional<PageSize> size;
  std::string subject;
  std::string message;
  std::string advice;

  // "reservation_shortfall (node 0, 2Mi)"
  std::string title() const;
};

// A period during which a finding stood. It has the message of the last time that it was raised.
struct FindingSpell {
  FindingReport finding;
  WallTime raised;
  std::optional<WallTime> cleared;
  std::int64_t count = 1;  // how often it was raised, if it came and went
};

// The pages of one size, on a node or on the whole machine.
struct Amounts {
  Bytes capacity = 0;
  Bytes surplus = 0;
  Bytes free = 0;
  std::optional<Bytes> reserved;  // unknown while the kubelet's settings cannot be read
  std::optional<Bytes> allocatable;
  ByGroup<Bytes> used;
};

struct NodeReport {
  NodeId node = 0;
  Amounts amounts;
};

struct PoolReport {
  PageSize size;
  Amounts total;
  Bytes promised = 0;
  Bytes room_to_overcommit = 0;
  std::vector<NodeReport> nodes;

  // True if the pool has no pages, cannot grow, and has no reservation.
  bool idle() const;
};

struct UseReport {
  WorkloadNames workload;
  std::string cgroup;
  PageSize size;
  Bytes used = 0;
  std::map<NodeId, Bytes> by_node;
  std::optional<Bytes> limit;
};

struct StatusReport {
  std::string host;
  WallTime time;
  bool from_agent = false;
  std::vector<PoolReport> pools;
  std::vector<UseReport> workloads;  // largest first
  std::int64_t workloads_omitted = 0;
  std::vector<FindingReport> findings;  // worst first
};

// Each list is oldest first.
struct HistoryReport {
  WallTime since;
  WallTime time;
  bool traced = false;      // whether failures can be seen at all
  std::int64_t missed = 0;  // failures and spills that were lost, or dropped for lack of room
  std::vector<IncidentReport> failures;
  std::vector<IncidentReport> spills;
  std::vector<FindingSpell> findings;
};

// What the agent says on its socket.
struct AgentReport {
  StatusReport status;
  HistoryReport history;
};

inline constexpr std::size_t kDefaultMaxWorkloads = 1000;

WorkloadNames names_of(const Workload& workload);
IncidentReport report_of(const Failure& failure, std::string message);
IncidentReport report_of(const Spill& spill, std::string message);
FindingReport report_of(const Finding& finding);
PoolReport report_of(const Pool& pool, const Budget& budget);
StatusReport status_of(const Snapshot& snapshot, const std::vector<Finding>& findings,
                       std::size_t max_workloads = kDefaultMaxWorkloads);

// The `count` largest uses, largest first.
std::vector<const Use*> largest_uses(const Snapshot& snapshot, std::size_t count);

// The lowest limit on a workload or above it, whether it binds at mmap or at touch.
std::optional<Bytes> limit_of(const Use& use, const Cgroups& cgroups);

}  // namespace hugeward
