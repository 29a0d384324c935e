#include "model/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace hugeward {
namespace {

// Levenshtein's distance, ignoring case: how many letters must be added, dropped or replaced.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row.front()++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i]));
      const std::size_t best = std::min({diagonal + (same ? 0 : 1), row[i] + 1, row[i + 1] + 1});
      diagonal = std::exchange(row[i + 1], best);
    }
  }
  return row.back();
}

// As "warn" and "warning" do.
bool one_begins_the_other(std::string_view a, std::string_view b) {
  constexpr std::size_t kShortestStem = 4;
  return std::min(a.size(), b.size()) >= kShortestStem && (a.starts_with(b) || b.starts_with(a));
}

}  // namespace

std::optional<std::string_view> nearest_name(std::string_view given,
                                             const std::vector<std::string_view>& names) {
  const std::size_t most_edits = (given.size() + 1) / 3;
  std::optional<std::string_view> nearest;
  std::size_t least = 0;
  for (const std::string_view name : names) {
    const std::size_t edits = edit_distance(given, name);
    if ((edits <= most_edits || one_begins_the_other(given, name)) && (!nearest || edits < least)) {
      nearest = name;
      least = edits;
    }
  }
  return nearest;
}

std::string nearest_hint(std::string_view given, const std::vector<std::string_view>& names) {
  const auto nearest = nearest_name(given, names);
  return nearest ? fmt::format(" (the nearest is {})", *nearest) : "";
}

}  // namespace hugeward
