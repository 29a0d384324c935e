// Runs the programs that walk one of the kernel's lists. Each run takes a bounded number of steps,
// so that the kernel is never held up.
#pragma once

#include "kernel/files.hpp"
#include "probes/probe_set.hpp"

namespace hugeward {

// See the functions of Kernel.
bool walk_census(const ProbeSet& probes, PageSize size);
Walk<HugetlbfsFile> walk_files(const ProbeSet& probes, FileChoice choice);
Walk<PageRun> walk_pages(const ProbeSet& probes, PageSize size);

}  // namespace hugeward
