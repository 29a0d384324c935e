#pragma once

#include "host/file.hpp"
#include "model/units.hpp"

namespace hugeward {

// Creates an empty hugetlb file, which uses no pages. Without `size` it has the kernel's default
// page size. On failure it sets errno.
Fd hugetlb_memfd(const char* name, std::optional<PageSize> size = std::nullopt);

}  // namespace hugeward
