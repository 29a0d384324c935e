#pragma once

#include <memory>
#include <span>

#include "probes/probe_table.hpp"
#include "probes/settings.hpp"

namespace hugeward {

// A probe, and the function that it is to be attached to if it has a choice.
struct ChosenProbe {
  const Probe* probe = nullptr;
  const char* function = nullptr;
};

using BpfObject = std::unique_ptr<hugeward_bpf, void (*)(hugeward_bpf*)>;

// Throws at once where the kernel refuses BPF, before the far slower business of loading.
void check_bpf_is_allowed();

// Loads these programs and the maps for the purpose. Throws if the kernel refuses any of them.
BpfObject load_object(const ObjectSettings& settings, std::span<const ChosenProbe> chosen);

}  // namespace hugeward
