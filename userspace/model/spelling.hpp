#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hugeward {

// The name that `given` is most likely a misspelling of. Nothing if none is close.
std::optional<std::string_view> nearest_name(std::string_view given,
                                             const std::vector<std::string_view>& names);

// The same for the end of an error's sentence: " (the nearest is limits)", or empty.
std::string nearest_hint(std::string_view given, const std::vector<std::string_view>& names);

}  // namespace hugeward
