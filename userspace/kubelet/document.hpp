#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hugeward {

using Tree = nlohmann::json;

inline constexpr std::size_t kDocumentSizeLimit = std::size_t{256} << 10;
inline constexpr int kNestingLimit = 32;
inline constexpr std::size_t kValueLimit = 20'000;

// Both throw Error for bad syntax, and Unreadable past a limit.

Tree parse_json(std::string_view text);

// Parses JSON, or converts the first YAML document to JSON as Kubernetes does. An alias counts
// against the size limits with its expanded size.
Tree parse_document(const std::string& text);

// Like parse_document, for every document that is not empty. The limits apply to all together.
std::vector<Tree> parse_documents(const std::string& text);

// The first key that occurs twice in one map. parse_document keeps the later of the two values.
std::optional<std::string> repeated_key(const std::string& text);

// Returns null if `object` is not an object, or has no such key.
const Tree& member(const Tree& object, std::string_view key);

// Returns "" if `value` is not a string.
std::string text_of(const Tree& value);

}  // namespace hugeward
