#include "probes/bpf_trace.hpp"

#include <sys/syscall.h>

#include <atomic>
#include <span>

#include "probes/bpf_map.hpp"

namespace hugeward {
namespace {

void add_to_filter(const bpf_map* chosen, std::uint32_t id) {
  if (!BpfMap<std::uint32_t, std::uint32_t>(chosen).add(id, 1)) {
    throw Error("at most {} pids and as many cgroups can be traced", int{HW_MOST_TRACED});
  }
}

}  // namespace

BpfTrace::BpfTrace(const ProbeSet& probes, const Kernel& kernel)
    : probes_(probes), kernel_(kernel) {
  if (!probes.gaps().empty()) {
    const Gap& gap = probes.gaps().front();
    throw Error("cannot trace {}: {}: {}; --kind can leave them out", gap.lost, gap.source,
                gap.cause);
  }
}

void BpfTrace::choose_pid(int pid) { add_to_filter(probes_.maps().traced_pids, pid); }

void BpfTrace::choose_cgroup(CgroupId cgroup) {
  add_to_filter(probes_.maps().traced_cgroups, cgroup);
}

// A child inherits the mark of the task that forks it.
void BpfTrace::choose_children(const std::function<void()>& start) {
  const Fd self(static_cast<int>(::syscall(SYS_pidfd_open, ::getpid(), 0)));
  if (!self) {
    throw Error("cannot follow a command: {}", errno_text());
  }
  const BpfMap<int, hw_traced_task> tasks(probes_.maps().traced_tasks);
  tasks.set(self.get(), {.followed = 1});
  start();
  tasks.erase(self.get());
}

void BpfTrace::set_running(bool running) {
  std::atomic_ref(probes_.state().tracing).store(running ? 1 : 0);
}

TraceSummary BpfTrace::summary() const {
  const hw_trace_counts counts = probes_.trace_counts();
  TraceSummary summary{.faults = {std::begin(counts.faults), std::end(counts.faults)},
                       .events_lost = kernel_.events_lost()};
  for (const TraceKind kind : kTraceKinds) {
    summary.events[kind] =
        static_cast<std::int64_t>(std::span(counts.events)[static_cast<std::size_t>(kind)]);
  }
  for (const auto& [key, count] : kernel_.tallies().refusals) {
    summary.failures[key.cause] += count;
    summary.events[TraceKind::failure] += count;
  }
  return summary;
}

}  // namespace hugeward
