#include "observe/tracer.hpp"

#include <malloc.h>
#include <spdlog/spdlog.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>

#include "model/text.hpp"
#include "observe/keepers.hpp"
#include "probes/trace_events.hpp"

namespace hugeward {
namespace {

constexpr std::chrono::seconds kRepeatInterval{1};
constexpr std::chrono::nanoseconds kTidyInterval{HW_FOLD_NS};

Probes attach_for(const TraceFilter& filter, const Sysfs& sysfs, const Cgroupfs& cgroupfs,
                  const ObserveOptions& options, Bytes buffer) {
  try {
    return {{},
            sysfs,
            cgroupfs,
            options.disabled_probes,
            {trace_probes(filter), static_cast<unsigned>(buffer), to_kernel(filter)}};
  } catch (const Error& error) {
    throw Error("cannot trace, which takes root and BPF: {}", error.what());
  }
}

}  // namespace

Tracer::Tracer(const ObserveOptions& options, const TraceFilter& filter, Bytes buffer)
    : options_(options),
      filter_(filter),
      sysfs_(options.paths),
      cgroupfs_(options.paths),
      names_(options.paths, options.reservations),
      probes_(attach_for(filter, sysfs_, cgroupfs_, options, buffer)),
      ring_(probes_.map_fd("events")),
      cgroups_(probes_, cgroupfs_, names_),
      incidents_(probes_, cgroups_, sysfs_.nodes()) {
  if (!probes_.gaps().empty()) {
    const Gap& gap = probes_.gaps().front();
    throw Error("cannot trace {}: {}: {}; --kind can leave them out", gap.lost, gap.source,
                gap.cause);
  }
  choose_tasks();
  began_ = Clock::now();
  next_tidy_ = began_ + kTidyInterval;
  std::atomic_ref(probes_.state().tracing).store(1);
}

// Finding the kubelet takes a look at every process, which tracing does not wait for.
void Tracer::learn_layout() {
  if (std::exchange(knows_layout_, true)) {
    return;
  }
  snapshot_.nodes = sysfs_.read_memory();
  snapshot_.pools = sysfs_.read_pools();
  names_.fill(snapshot_);
  snapshot_.pools.clear();
}

void Tracer::choose_tasks() {
  const auto choose = [&](const char* map, std::uint32_t id) {
    if (!probes_.map<std::uint32_t, std::uint32_t>(map).set(id, 1)) {
      throw Error("at most {} pids and as many cgroups can be traced", int{HW_MOST_TRACED});
    }
  };
  for (const int pid : filter_.pids) {
    choose("traced_pids", pid);
  }
  std::vector<std::string> cgroups = filter_.cgroups;
  for (const std::string& pod : filter_.pods) {
    std::ranges::move(cgroups_of_pod(pod), std::back_inserter(cgroups));
  }
  for (const std::string& cgroup : cgroups) {
    choose("traced_cgroups", cgroupfs_.id(cgroup).value_or(0));
  }
}

// The pod's own cgroup, so that a container that restarts is still traced.
std::vector<std::string> Tracer::cgroups_of_pod(const std::string& pod) {
  learn_layout();
  std::map<std::string, std::string> by_uid;
  std::set<std::string> uids;
  cgroupfs_.walk(
      snapshot_.layout.pods.empty() ? "/" : snapshot_.layout.pods, [&](const std::string& cgroup) {
        const Workload workload = names_.workload_of(cgroup);
        by_uid.try_emplace(workload.pod_uid, cgroup);
        if (!workload.pod.empty() &&
            (pod == workload.pod || pod == workload.pod_namespace + "/" + workload.pod)) {
          uids.insert(workload.pod_uid);
        }
        return true;
      });
  if (uids.empty()) {
    throw Error("--pod: there is no pod {} on this machine", printable(pod));
  }
  std::vector<std::string> cgroups;
  std::ranges::transform(uids, std::back_inserter(cgroups),
                         [&](const std::string& uid) { return by_uid.at(uid); });
  return cgroups;
}

void Tracer::follow(const std::function<void()>& start) const {
  const auto tasks = probes_.map<int, hw_traced_task>("traced_tasks");
  const Fd self(static_cast<int>(::syscall(SYS_pidfd_open, ::getpid(), 0)));
  if (!self || !tasks.set(self.get(), {.followed = 1})) {
    throw Error("cannot follow a command: {}", errno_text());
  }
  start();
  tasks.erase(self.get());
}

std::vector<TraceEvent> Tracer::drain() {
  learn_layout();
  snapshot_.time = Clock::now();
  cgroups_.allow_search();
  cgroups_.rename_nameless(snapshot_.time - kTidyInterval);
  std::vector<TraceEvent> events;
  for (const std::string& record : ring_.drain()) {
    if (const auto traced = decode<hw_trace_event>(record, HW_EVENT_TRACE)) {
      PageEvent event = to_page_event(*traced);
      event.cgroup = cgroups_.path(traced->cgroup);
      event.workload = cgroups_.workload(traced->cgroup);
      events.emplace_back(std::move(event));
    } else if (const auto failure = decode<hw_failure_event>(record, HW_EVENT_FAILURE);
               failure && incidents_.add(*failure, snapshot_)) {
      shown_[snapshot_.failures.back().id] = 1;
      events.emplace_back(snapshot_.failures.back());
    }
  }
  if (ended_ || snapshot_.time >= next_count_) {
    add_repeats(events);
    probes_.count_skipped_runs();
  }
  if (snapshot_.time >= next_tidy_) {
    tidy_up();
  }
  return events;
}

void Tracer::add_repeats(std::vector<TraceEvent>& events) {
  incidents_.count_repeats(snapshot_);
  for (const Failure& failure : snapshot_.failures) {
    if (const auto added = failure.count - std::exchange(shown_[failure.id], failure.count);
        added > 0) {
      Failure repeats = failure;
      repeats.first = failure.last;
      repeats.count = added;
      events.emplace_back(std::move(repeats));
    }
  }
  std::erase_if(snapshot_.failures, [&](const Failure& failure) {
    return failure.last + kTidyInterval < snapshot_.time && shown_.erase(failure.id) > 0;
  });
  next_count_ = snapshot_.time + kRepeatInterval;
}

// Keeps a trace that runs for days from filling the kernel's maps, or its own memory.
void Tracer::tidy_up() {
  incidents_.sweep(snapshot_.time - 2 * kRepeatInterval);
  cgroups_.collect_mail();
  for (const CgroupId id : to_forget_) {
    cgroups_.forget(id);
  }
  cgroups_.check_all();
  to_forget_ = cgroups_.removed();
  ::malloc_trim(0);
  next_tidy_ = snapshot_.time + kTidyInterval;
}

void Tracer::stop() {
  std::atomic_ref(probes_.state().tracing).store(0);
  ended_ = Clock::now();
}

const Snapshot& Tracer::surroundings(const Failure& failure) {
  // The search gets a tenth of the time at most, however fast failures come.
  constexpr int kPauseFactor = 9;
  const Instant began = Clock::now();
  std::vector<Pool> pools = sysfs_.read_pools();
  if (pools == snapshot_.pools && snapshot_.promises && began < next_search_) {
    return snapshot_;
  }
  snapshot_.pools = std::move(pools);
  snapshot_.uses.clear();
  snapshot_.promises.reset();
  const bool lacked_pages =
      failure.cause == Cause::node_exhausted || failure.cause == Cause::pool_exhausted;
  if (!lacked_pages || began < next_search_ || !any_used_or_promised(snapshot_.pools)) {
    return snapshot_;
  }
  try {
    // Loaded only now, since most traces see no such failure.
    if (!keeper_probes_) {
      keeper_cgroups_.emplace(
          keeper_probes_.emplace(load_keeper_probes(sysfs_, cgroupfs_, options_.disabled_probes)),
          cgroupfs_, names_);
    }
    const Instant loaded = Clock::now();
    fill_from_keepers(
        snapshot_, list_keepers(*keeper_probes_, sysfs_, *keeper_cgroups_, options_.paths).keepers);
    next_search_ = Clock::now() + kPauseFactor * (Clock::now() - loaded);
  } catch (const Error& error) {
    spdlog::warn("cannot name who has the pages: {}", error.what());
    next_search_ = Instant::max();
  }
  return snapshot_;
}

std::int64_t Tracer::events_lost() const {
  return static_cast<std::int64_t>(probes_.events_lost());
}

TraceSummary Tracer::summary() const {
  const auto counts = probes_.map<std::uint32_t, hw_trace_counts>(".data.counts")
                          .find(0)
                          .value_or(hw_trace_counts{});
  TraceSummary summary{.duration = ended_.value_or(Clock::now()) - began_,
                       .faults = {std::begin(counts.faults), std::end(counts.faults)},
                       .events_lost = events_lost()};
  for (const TraceKind kind : kTraceKinds) {
    if (filter_.wants(kind)) {
      summary.events[kind] =
          static_cast<std::int64_t>(std::span(counts.events)[static_cast<std::size_t>(kind)]);
    }
  }
  for (const auto& [key, count] : probes_.map<hw_tally_key, std::int64_t>("tallies").entries()) {
    summary.failures[static_cast<Cause>(key.what)] += count;
    summary.events[TraceKind::failure] += count;
  }
  return summary;
}

}  // namespace hugeward
