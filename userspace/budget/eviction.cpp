#include "budget/eviction.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::array<std::string_view, 9> kSignals{
    "memory.available",      "nodefs.available",       "nodefs.inodesFree",
    "imagefs.available",     "imagefs.inodesFree",     "pid.available",
    "containerfs.available", "containerfs.inodesFree", "allocatableMemory.available"};

std::string_view signal_of(std::string_view resource) {
  if (resource == kMemory) {
    return "memory.available";
  }
  return resource == kStorage ? "nodefs.available" : "";
}

// The kubelet divides in single precision, and the Static policy compares the result to the byte.
Quantity percentage_of(const Quantity& capacity, std::string_view text) {
  auto number = text.substr(0, text.find_last_not_of('%') + 1);
  number.remove_prefix(number.starts_with('+') ? 1 : 0);
  float percent = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), percent);
  const bool in_range = percent >= 0 && percent <= 100;
  if (error != std::errc{} || end != number.end() || !in_range) {
    throw Error("\"{}\" is not a percentage from 0 to 100", printable(text));
  }
  const double share = static_cast<double>(capacity.value()) * (percent / 100.0F);
  return share < 0x1p63 ? Quantity(static_cast<std::int64_t>(share)) : capacity;
}

}  // namespace

Quantity eviction_threshold(std::string_view signal, std::string_view text,
                            const Quantity& capacity) {
  if (!std::ranges::contains(kSignals, signal)) {
    throw Error("\"{}\" is not an eviction signal, such as memory.available", printable(signal));
  }
  if (text == "100%") {  // switches the signal off, as 0% does
    return {};
  }
  if (text.ends_with('%')) {
    return percentage_of(capacity, text);
  }
  const Quantity amount = Quantity::parse(text);
  if (amount <= Quantity()) {
    throw Error("{} must be above 0; 0% switches it off", signal);
  }
  return amount;
}

const Setting* eviction_setting(const Settings& settings, std::string_view resource) {
  const auto found = settings.eviction_hard.find(signal_of(resource));
  const bool counts = !signal_of(resource).empty() && !settings.ignore_eviction.value;
  return counts && found != settings.eviction_hard.end() ? &found->second : nullptr;
}

Quantity eviction_term(const Settings& settings, std::string_view resource,
                       const Quantity& capacity) {
  const Setting* setting = eviction_setting(settings, resource);
  try {
    return setting == nullptr ? Quantity()
                              : eviction_threshold(signal_of(resource), setting->value, capacity);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace hugeward
