// Turns the records that the programs write into the values of kernel/.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "hugeward/events.h"
#include "hugeward/guard.h"
#include "hugeward/keepers.h"
#include "hugeward/mappings.h"
#include "kernel/kernel.hpp"

namespace hugeward {

// The programs count a page size in base pages.
std::uint32_t base_pages_of(PageSize size);
PageSize size_of_base_pages(std::uint32_t base_pages);

Instant instant_of(std::uint64_t kernel_ns);

// Nothing for a record that only serves to wake userspace. `nodes` are the machine's.
std::optional<KernelEvent> event_of(std::string_view record, const NodeSet& nodes);

ExitEvent value_of(const hw_exit_event& record);
Mapping value_of(const hw_mapping& record);
HugetlbfsFile value_of(const hw_file& record);
PageRun value_of(const hw_page_run& record);
OpenDescriptor value_of(const hw_descriptor& record);
GuardRefusal value_of(const hw_guard_refusal& record);

}  // namespace hugeward
