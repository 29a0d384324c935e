#pragma once

#include <string_view>

#include "budget/settings.hpp"

namespace hugeward {

// How much of `capacity` one evictionHard entry keeps free. Throws if the kubelet would reject it.
Quantity eviction_threshold(std::string_view signal, std::string_view text,
                            const Quantity& capacity);

// The entry of evictionHard that counts against a resource's Allocatable, if any does.
const Setting* eviction_setting(const Settings& settings, std::string_view resource);

// The amount of that entry. It is 0 if there is no entry, or if the kubelet would reject it.
Quantity eviction_term(const Settings& settings, std::string_view resource,
                       const Quantity& capacity);

}  // namespace hugeward
