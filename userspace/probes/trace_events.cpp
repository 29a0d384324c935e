#include "probes/trace_events.hpp"

#include <sys/syscall.h>

#include <algorithm>

#include "probes/incidents.hpp"
#include "probes/probes.hpp"

namespace hugeward {

static_assert(static_cast<int>(TraceKind::failure) == HW_TRACE_FAILURE &&
              kTraceKinds.size() == HW_TRACE_KINDS);

std::set<std::string_view> trace_probes(const TraceFilter& filter) {
  using enum TraceKind;
  std::set<std::string_view> names{"pools"};
  const auto need = [&](std::string_view probe, std::initializer_list<TraceKind> kinds) {
    if (std::ranges::any_of(kinds, [&](TraceKind kind) { return filter.wants(kind); })) {
      names.insert(probe);
    }
  };
  need("trace-mapping", {mapping, failure});
  need("trace-fault-start", {fault, failure});
  need("trace-fault-end", {fault, failure});
  need("trace-charge", {fault, charge, spill, failure});
  need("trace-free", {free});
  need("trace-migration", {migration});
  if (filter.by_descent) {
    names.insert("trace-fork");
  }
  return names;
}

hw_trace_filter to_kernel(const TraceFilter& filter) {
  hw_trace_filter masks = HW_NO_FILTER;
  masks.nodes = filter.nodes.empty() ? masks.nodes : 0;
  masks.sizes = filter.sizes.empty() ? masks.sizes : 0;
  masks.tasks |= filter.pids.empty() ? 0 : HW_BY_PID;
  masks.tasks |= filter.cgroups.empty() && filter.pods.empty() ? 0 : HW_BY_CGROUP;
  masks.tasks |= filter.by_descent ? HW_BY_DESCENT : 0;
  for (const NodeId node : filter.nodes) {
    masks.nodes |= std::uint64_t{1} << node;
  }
  for (const PageSize size : filter.sizes) {
    masks.sizes |= base_pages_of(size);
  }
  for (const TraceKind kind : kTraceKinds) {
    masks.kinds &= filter.wants(kind) ? ~0U : ~(1U << static_cast<unsigned>(kind));
  }
  return masks;
}

PageEvent to_page_event(const hw_trace_event& record) {
  const auto node = [](NodeId id) { return id == HW_NO_NODE ? std::nullopt : std::optional(id); };
  PageEvent event;
  event.first = event.last = to_instant(record.time_ns);
  event.process = to_process(record.pid, record.comm);
  event.size = size_of_base_pages(record.size);
  event.kind = static_cast<TraceKind>(record.what);
  event.pages = static_cast<Pages>(record.pages);
  event.node = node(record.node);
  event.origin = node(record.origin);
  event.shared = record.shared != 0;
  event.no_promise = record.no_promise != 0;
  event.asked = record.asked != 0;
  if (event.kind == TraceKind::fault) {
    event.latency = std::chrono::nanoseconds(record.latency_ns);
  } else if (record.syscall == SYS_shmget) {
    event.call = "shmget";
  } else if (event.kind == TraceKind::mapping) {
    event.call = record.syscall == SYS_shmat ? "shmat" : "mmap";
  }
  return event;
}

}  // namespace hugeward
