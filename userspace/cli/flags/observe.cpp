#include "cli/flags/observe.hpp"

#include "cli/flags/common.hpp"
#include "cli/flags/reservation.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {

void declare_observe_flags(Flags& flags, ObserveOptions& options) {
  declare_reservation_flags(flags, options.reservations);
  declare_path_flags(flags, options.paths);
  declare_probe_flag(flags, options.disabled_probes);
}

void declare_max_workloads_flag(Flags& flags, std::size_t& most) {
  flags.parsed({"--max-workloads", std::to_string(most),
                "How many workloads get series of their own, largest first"},
               [&most](const std::string& value) {
                 const std::int64_t count = parse_integer(value).value_or(-1);
                 if (count < 0) {
                   throw Error("\"{}\" is not a count", value);
                 }
                 most = count;
               });
}

}  // namespace hugeward
