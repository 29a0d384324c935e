#pragma once

#include <vector>

#include "kernel/mappings.hpp"

namespace hugeward {

// Lists each promised page once, with the mapping through which it will be touched.
//
// If several processes map the same part of a shared file, the one that opened the file stands for
// all, unless only another is confined. The kernel does not say which of a file's pages are
// untouched, so a mapping gets only the pages that must lie within it. The rest of a process's
// share may be placed wherever any of its mappings allows. The rest of the file's promise goes to
// nobody.
std::vector<Mapping> share_out_promises(std::vector<Mapping> mappings);

// Leaves out those without a promise, and those that another mapping of the file stands for.
std::vector<Mapping> mappings_that_matter(std::vector<Mapping> mappings);

}  // namespace hugeward
