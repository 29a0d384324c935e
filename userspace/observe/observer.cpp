#include "observe/observer.hpp"

#include <algorithm>

#include "loop/event_loop.hpp"
#include "observe/charged_use.hpp"
#include "observe/orphan_watch.hpp"
#include "observe/tracing.hpp"

namespace hugeward {
namespace {

constexpr std::chrono::seconds kResyncInterval{30};
// A look this often stands in for events that do not exist.
constexpr std::chrono::seconds kPollInterval{5};

Gap gap_without_bpf(const Error& error) {
  return {"BPF", error.what(),
          "failures, spills, who has been promised pages, and the use of cgroups without the "
          "hugetlb controller",
          "run hugeward as root, or with CAP_BPF and CAP_PERFMON, on Linux 6.1 or later with BTF"};
}

}  // namespace

struct Observer::Sources {
  Sources(ObserveOptions observe_options, Watch how, EventLoop* event_loop,
          std::function<void()> handler)
      : options(std::move(observe_options)),
        watch(how),
        loop(event_loop),
        on_change(std::move(handler)),
        host(options, loop, on_change) {
    start_tracing();
  }

  void start_tracing() {
    ring = {};
    tracing.reset();
    no_bpf.reset();
    if (host.sysfs.sizes().empty()) {
      return;
    }
    try {
      tracing.emplace(host, options, watch);
      if (loop != nullptr) {
        ring = loop->on_readable(tracing->wake_fd(), on_change);
        ring.enable_once();
      }
    } catch (const Error& error) {
      no_bpf = gap_without_bpf(error);
    }
  }

  void resync() {
    const NodeSet nodes = host.sysfs.nodes();
    host.sysfs.resync();
    host.reservations.resync();
    // The probes are built for one set of nodes.
    if (host.sysfs.nodes() != nodes) {
      start_tracing();
    }
    if (!tracing) {
      host.limits.note_anything_may_have_changed();
    }
    next_resync = snapshot.time + kResyncInterval;
  }

  bool watches_orphans() const { return tracing && tracing->probes().has("files"); }
  bool traces_pages() const { return tracing && tracing->counts_pages(); }

  // Changes nothing and returns false if the pools are as they were a moment ago. They can be the
  // same with other pages in use, and pages can move while the cgroups are read.
  bool read_charged_use_if_changed() {
    if (snapshot.time < charged_until && snapshot.pools == charged_pools &&
        snapshot.layout == charged_layout) {
      return false;
    }
    charged_pools = snapshot.pools;
    charged_layout = snapshot.layout;
    charged_use = read_charged_use(host.cgroupfs, host.reservations, snapshot);
    const bool settled = charged_use.adds_up && host.sysfs.read_pools() == snapshot.pools;
    charged_until = snapshot.time + (settled ? kPollInterval : Clock::duration::zero());
    return true;
  }

  void fill_use(bool resyncing) {
    bool changed = tracing && tracing->fill(snapshot, resyncing);
    if (!traces_pages()) {
      changed = read_charged_use_if_changed() || changed;
    }
    const UseTable& use = traces_pages() ? tracing->use() : charged_use.table;
    use.fill_groups(snapshot.pools);
    if (changed) {
      snapshot.uses = use.uses();
      host.limits.note_workloads_changed();
    }
  }

  void describe_sources() {
    if (tracing) {
      tracing->describe_probes(snapshot);
    } else if (no_bpf) {
      snapshot.gaps.push_back(*no_bpf);
      for (const Probe& probe : probe_table()) {
        if (probe.role == Role::look || probe.role == Role::watch || probe.name == "files") {
          snapshot.probes.emplace(probe.name, false);
        }
      }
    }
    if (!host.cgroupfs.mounted()) {
      snapshot.gaps.push_back({"cgroupfs", "it is not mounted at " + host.cgroupfs.directory("/"),
                               "limits", "mount the host's /sys, and name it with --path.sysfs"});
    }
  }

  ObserveOptions options;
  Watch watch;
  EventLoop* loop;
  std::function<void()> on_change;
  HostSources host;
  std::optional<Tracing> tracing;
  EventSource ring;
  std::optional<Gap> no_bpf;
  OrphanWatch orphans{options.paths, options.orphan_age};
  ChargedUse charged_use;
  std::vector<Pool> charged_pools;
  CgroupLayout charged_layout;
  Instant charged_until;
  Snapshot snapshot;
  Instant next_resync = Clock::now() + kResyncInterval;
};

Observer::Observer(const ObserveOptions& options, Watch watch, EventLoop* loop,
                   std::function<void()> on_change)
    : sources_(std::make_unique<Sources>(options, watch, loop, std::move(on_change))) {}

Observer::~Observer() = default;

const Snapshot& Observer::snapshot() {
  Sources& sources = *sources_;
  HostSources& host = sources.host;
  Snapshot& snapshot = sources.snapshot;
  snapshot.time = Clock::now();
  const bool resyncing = snapshot.time >= sources.next_resync;
  if (resyncing) {
    sources.resync();
  }
  snapshot.gaps.clear();
  snapshot.nodes = host.sysfs.read_memory();
  snapshot.memory_pressure_seconds = host.sysfs.read_memory_pressure();
  snapshot.pools = host.sysfs.read_pools();
  host.reservations.fill(snapshot);
  sources.fill_use(resyncing);
  if (sources.watches_orphans()) {
    sources.orphans.fill(sources.tracing->probes(), sources.tracing->cgroups(), snapshot,
                         resyncing);
  }
  host.short_requests.fill(snapshot.pools);
  host.limits.fill(snapshot, [&](const std::string& cgroup) {
    if (sources.tracing) {
      sources.tracing->cgroups().watch(cgroup);
    }
  });
  // A page that was touched before its cgroup's charge was read must not count as promised too.
  for (Pool& pool : snapshot.pools) {
    if (pool.promised > 0) {
      pool.promised = std::min(pool.promised, host.sysfs.read_promised(pool.size));
    }
  }
  if (sources.tracing && sources.watch == Watch::continuous) {
    snapshot.counters = host.counters;
  }
  sources.describe_sources();
  if (sources.ring) {
    sources.ring.enable_once();
  }
  return snapshot;
}

Instant Observer::next_due() const {
  const Snapshot& last = sources_->snapshot;
  // A stalled fault ends without an event: its repeats just stop.
  const bool stalled = std::ranges::any_of(last.failures, [&](const Failure& failure) {
    return failure.retried && failure.last + 2 * kPollInterval > last.time;
  });
  const Instant due = sources_->watches_orphans()
                          ? std::min(sources_->next_resync, sources_->orphans.next_due())
                          : sources_->next_resync;
  return sources_->traces_pages() && !stalled ? due : std::min(due, last.time + kPollInterval);
}

void Observer::set_reservations(const ReservationOptions& reservations) {
  sources_->host.reservations.set_options(reservations);
}

void Observer::set_guard(bool guard) {
  if (std::exchange(sources_->options.guard, guard) != guard) {
    sources_->start_tracing();
  }
}

const Probes* Observer::probes() const {
  return sources_->tracing ? &sources_->tracing->probes() : nullptr;
}

}  // namespace hugeward
