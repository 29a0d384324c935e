#include "model/version.hpp"
#include "report/metrics/families.hpp"

namespace hugeward {

// The machine's ordinary memory, and the state of hugeward itself.
void add_health_metrics(Exposition& exposition, const Snapshot& snapshot) {
  const Family memory_free =
      exposition.gauge("hugeward_memory_free_bytes", "A node's free ordinary memory.");
  for (const NodeMemory& node : snapshot.nodes) {
    memory_free.add(node.free, {node_label(node.node)});
  }
  if (snapshot.memory_pressure_seconds) {
    exposition
        .counter("hugeward_memory_pressure_seconds_total",
                 "Time during which some task waited for memory.")
        .add_fraction(*snapshot.memory_pressure_seconds);
  }
  const Family probe_attached =
      exposition.gauge("hugeward_probe_attached", "1 if a BPF probe is attached, else 0.");
  for (const auto& [name, attached] : snapshot.probes) {
    probe_attached.add(attached ? 1 : 0, {{"probe", name}});
  }
  exposition.gauge("hugeward_build_info", "Always 1; the label is the release.")
      .add(1, {{"version", std::string(version())}});
}

}  // namespace hugeward
