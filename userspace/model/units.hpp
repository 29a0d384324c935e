#pragma once

#include <bit>
#include <chrono>
#include <compare>
#include <cstdint>
#include <functional>
#include <string>

namespace hugeward {

// Signed, so that a shortfall is a plain subtraction.
using Bytes = std::int64_t;
using Pages = std::int64_t;

// Durations use the steady clock. The wall clock can jump, so it is only for display.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using WallTime = std::chrono::system_clock::time_point;
// Tells the time. Code that takes one can be tested on a clock that the test moves.
using Now = std::function<Instant()>;
inline constexpr Instant kNever = Instant::max();

// The kubelet's canonical binary form: "0", "1025", "1536Mi", "2Gi".
std::string binary_quantity(Bytes bytes);

struct PageSize {
  Bytes bytes = 0;

  std::string name() const;         // 2Mi
  std::string resource() const;     // hugepages-2Mi
  std::string cgroup_name() const;  // 2MB
  std::string sysfs_name() const;   // hugepages-2048kB

  unsigned shift() const { return std::countr_zero(static_cast<std::uint64_t>(bytes)); }
  Bytes bytes_of(Pages pages) const { return pages * bytes; }
  Pages pages_in(Bytes amount) const { return amount / bytes; }
  Pages pages_for(Bytes amount) const { return pages_in(amount) + (amount % bytes > 0 ? 1 : 0); }

  auto operator<=>(const PageSize&) const = default;
};

}  // namespace hugeward
