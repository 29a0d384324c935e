#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "budget/settings.hpp"
#include "kubelet/document.hpp"

namespace hugeward {

enum class ConfigRole : std::uint8_t {
  main,     // the kubelet's --config
  drop_in,  // a JSON merge patch: maps merge by key, lists are replaced, null deletes
};

// Throws Error where the kubelet would refuse the file, and Unreadable past a limit.
void apply_config(Settings& settings, const std::string& text, ConfigRole role,
                  const std::string& origin);

// The rest is for a KubeletConfiguration that is part of another file.

// Calls `read`, and names the file in what that throws.
void about_file(const std::string& origin, const std::function<void()>& read);

// Whether it is a KubeletConfiguration, or would be one if it had a kind.
bool is_meant_for_kubelet(const Tree& document);
// Returns the document, if it has the kind and version that the kubelet needs.
const Tree& require_configuration(const Tree& document);
// As Go's JSON reader sees the fields, which is without regard to their case.
Tree with_proper_case(const Tree& config);

void apply_fields(Settings& settings, const Tree& config, const std::string& origin);
// Also adds the default eviction thresholds, as the kubelet does for its --config.
void apply_main_fields(Settings& settings, const Tree& config, const std::string& origin);
void note_repeated_key(Settings& settings, const std::string& text, const std::string& origin);

}  // namespace hugeward
