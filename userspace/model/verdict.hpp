#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/failure.hpp"

namespace hugeward {

// What a refusal meant for the process. The error that it got does not tell: programs catch SIGBUS,
// and die of ENOMEM.
enum class Verdict : std::uint8_t {
  undecided,  // it is too early to say, or its end was not seen
  harmless,   // it got hugepages after all, or ended well, or was stopped
  fell_back,  // it runs on without hugepages
  fatal,      // it ended badly soon after
};

// A program has this long to get hugepages in another way.
inline constexpr std::chrono::seconds kTimeToRecover{10};
// A death is reported for this long.
inline constexpr std::chrono::minutes kDeathStands{15};

// `fell_back` holds only while the process runs. Afterwards its ending decides.
Verdict verdict_of(const Failure& failure, Instant now);

std::string_view name_of(Verdict verdict);

// "was killed by SIGBUS", "exited with status 1".
std::string describe(const Ending& ending);

}  // namespace hugeward
