#pragma once

#include "cli/flags/flags.hpp"
#include "enforce/options.hpp"

namespace hugeward {

// --enforce, --dry-run, --strict-limits and --hold-for.
void declare_enforce_flags(Flags& flags, EnforceOptions& options);

// Throws if the flags do not go together.
void check_enforce_flags(const EnforceOptions& options);

}  // namespace hugeward
