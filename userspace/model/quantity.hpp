#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/units.hpp"

namespace hugeward {

// The kubelet's resource.Quantity: "512Mi", "1.5G", "250m", "2e3". It is exact to 10^-9, and
// saturates at 2^63 - 1. Equal amounts compare equal, however they were written.
class Quantity {
 public:
  Quantity() = default;
  explicit Quantity(std::int64_t whole);

  static Quantity parse(std::string_view text);  // throws Error
  static Quantity from_milli(std::int64_t thousandths);

  // Both round away from zero.
  std::int64_t value() const;
  std::int64_t milli() const;

  bool whole() const;
  // Whether the kubelet's AsInt64() succeeds. It does for 1536Mi, but not for the equal 1.5Gi.
  bool converts_to_int64() const { return converts_to_int64_; }

  // Text that parses to the same amount: "1536Mi", "2G", "1500m".
  std::string to_string() const;

  Quantity operator+(const Quantity& other) const;
  Quantity operator-(const Quantity& other) const;
  bool operator==(const Quantity& other) const { return nanos_ == other.nanos_; }
  std::strong_ordering operator<=>(const Quantity& other) const { return nanos_ <=> other.nanos_; }

 private:
  static Quantity from_nanos(__int128 nanos);

  __int128 nanos_ = 0;
  bool converts_to_int64_ = true;
};

// Parses a size that a user typed. It must contain a digit, and be a whole number of bytes that is
// not negative.
Bytes parse_bytes(std::string_view text);

}  // namespace hugeward
