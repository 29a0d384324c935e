#include "model/quantity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::int64_t kNanosPerUnit = 1'000'000'000;
constexpr std::int64_t kNanosPerMilli = 1'000'000;
constexpr std::int64_t kLargestValue = std::numeric_limits<std::int64_t>::max();
constexpr __int128 kLargestNanos = __int128{kLargestValue} * kNanosPerUnit;
constexpr std::size_t kLongestQuantity = 64;

// A factor of 1024^binary * 10^decimal.
struct Scale {
  int binary = 0;
  std::int64_t decimal = 0;
};

std::optional<Scale> scale_of(std::string_view suffix) {
  if (suffix.empty()) {
    return Scale{};
  }
  if (const auto at = std::string_view("num kMGTPE").find(suffix);
      suffix.size() == 1 && suffix != " " && at != std::string_view::npos) {
    return Scale{.decimal = 3 * static_cast<std::int64_t>(at) - 9};
  }
  if (const auto at = std::string_view("KMGTPE").find(suffix[0]);
      suffix.substr(1) == "i" && at != std::string_view::npos) {
    return Scale{.binary = static_cast<int>(at) + 1};
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') {
    return std::nullopt;
  }
  suffix.remove_prefix(suffix.substr(1).starts_with('+') && suffix.substr(2, 1) != "-" ? 2 : 1);
  const auto exponent = parse_integer(suffix);
  // A larger exponent changes nothing, because the amount has reached its minimum or maximum.
  constexpr std::int64_t kBound = 2 * kLongestQuantity;
  return exponent ? std::optional(Scale{.decimal = std::clamp(*exponent, -kBound, kBound)})
                  : std::nullopt;
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

void multiply_by_1024(std::string& digits) {
  int carry = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    carry += (*digit - '0') * 1024;
    *digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  digits.insert(0, std::to_string(carry));
}

// digits * 10^exponent, rounded up.
__int128 scaled(std::string digits, std::int64_t exponent) {
  digits.append(static_cast<std::size_t>(std::max<std::int64_t>(exponent, 0)), '0');
  const auto dropped = static_cast<std::size_t>(std::max<std::int64_t>(-exponent, 0));
  const auto kept = digits.size() - std::min(dropped, digits.size());
  __int128 result = 0;
  for (const char digit : std::string_view(digits).substr(0, kept)) {
    result = std::min(result * 10 + (digit - '0'), kLargestNanos);
  }
  return result + (digits.find_first_not_of('0', kept) == std::string::npos ? 0 : 1);
}

// Whether the kubelet stores this number in an int64 instead of an arbitrary-precision decimal.
bool is_small_integer(std::string_view integer, std::string_view fraction, Scale scale) {
  integer.remove_prefix(std::min(integer.find_first_not_of('0'), integer.size()));
  const auto digits = std::max<std::int64_t>(std::ssize(integer), 1);
  if (scale.binary > 0) {
    return fraction.empty() && digits <= 14 - 3 * scale.binary;
  }
  return digits + std::ssize(fraction) <= 18 && scale.decimal >= std::ssize(fraction);
}

std::int64_t divide_away_from_zero(__int128 nanos, std::int64_t unit) {
  const __int128 rounded = (nanos + (nanos < 0 ? 1 - unit : unit - 1)) / unit;
  return static_cast<std::int64_t>(std::clamp<__int128>(rounded, -kLargestValue, kLargestValue));
}

}  // namespace

Quantity::Quantity(std::int64_t whole) : nanos_(__int128{whole} * kNanosPerUnit) {}

Quantity Quantity::from_nanos(__int128 nanos) {
  Quantity result;
  result.nanos_ = std::clamp(nanos, -kLargestNanos, kLargestNanos);
  result.converts_to_int64_ = result.whole();
  return result;
}

Quantity Quantity::from_milli(std::int64_t thousandths) {
  return from_nanos(__int128{thousandths} * kNanosPerMilli);
}

Quantity Quantity::parse(std::string_view text) {
  if (text.size() > kLongestQuantity) {
    throw Error("a quantity has at most {} characters, not {}", kLongestQuantity, text.size());
  }
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  rest.remove_prefix(negative || rest.starts_with('+') ? 1 : 0);
  const auto integer = take_digits(rest);
  rest.remove_prefix(rest.starts_with('.') ? 1 : 0);
  const auto fraction = take_digits(rest);
  std::string digits = fmt::format("{}{}", integer, fraction);

  // The kubelet reads a missing number as 0, except where it needs arbitrary precision.
  const auto scale = scale_of(rest);
  if (text.empty() || !scale || (digits.empty() && (scale->binary > 4 || scale->decimal < -9))) {
    throw Error("\"{}\" is not a quantity: write a number and a unit such as Ki, Mi or Gi",
                printable(text));
  }
  for (int power = 0; power < scale->binary; ++power) {
    multiply_by_1024(digits);
  }
  const auto nanos = scaled(std::move(digits), scale->decimal + 9 - std::ssize(fraction));
  Quantity result = from_nanos(negative ? -nanos : nanos);
  result.converts_to_int64_ = is_small_integer(integer, fraction, *scale) && nanos < kLargestNanos;
  return result;
}

std::int64_t Quantity::value() const { return divide_away_from_zero(nanos_, kNanosPerUnit); }

std::int64_t Quantity::milli() const { return divide_away_from_zero(nanos_, kNanosPerMilli); }

bool Quantity::whole() const { return nanos_ % kNanosPerUnit == 0; }

std::string Quantity::to_string() const {
  const bool round_decimal = nanos_ % (__int128{kNanosPerUnit} * 1000) == 0;
  if (whole() && (!round_decimal || value() % (Bytes{1} << 20) == 0)) {
    return binary_quantity(value());
  }
  std::string_view suffixes = "num kMGTPE";
  __int128 number = nanos_;
  for (; number % 1000 == 0 && suffixes.size() > 1; number /= 1000) {
    suffixes.remove_prefix(1);
  }
  return fmt::format("{}{}", number, suffixes.front());
}

Quantity Quantity::operator+(const Quantity& other) const {
  return from_nanos(nanos_ + other.nanos_);
}

Quantity Quantity::operator-(const Quantity& other) const {
  return from_nanos(nanos_ - other.nanos_);
}

Bytes parse_bytes(std::string_view text) {
  const Quantity quantity = Quantity::parse(text);
  if (text.find_first_of("0123456789") >= text.find_first_not_of("+-.0123456789")) {
    throw Error("\"{}\" has no number", printable(text));
  }
  if (quantity < Quantity() || !quantity.whole()) {
    throw Error("\"{}\" is not a whole number of bytes, 0 or more", printable(text));
  }
  if (quantity.value() == kLargestValue) {
    throw Error("\"{}\" is too large", printable(text));
  }
  return quantity.value();
}

}  // namespace hugeward
