#pragma once

#include "cli/flags/flags.hpp"
#include "log/log.hpp"

namespace hugeward {

// --log.level and --log.format. The command passes the result to start_logging.
void declare_log_flags(Flags& flags, LogOptions& options);

}  // namespace hugeward
