#include "kubelet/config_file.hpp"

#include <strings.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "kubelet/fields.hpp"
#include "kubelet/files.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::string_view kApiVersion = "kubelet.config.k8s.io/v1beta1";
constexpr std::size_t kEntryLimit = 1024;

void require_few(std::size_t entries, std::string_view field) {
  if (entries > kEntryLimit) {
    throw Unreadable("{} has more than {} entries", field, kEntryLimit);
  }
}

// Checks a value's type. Null is accepted for every type.
const Tree& typed(const Tree& value, Tree::value_t type, std::string_view field) {
  require_few(value.size(), field);
  if (value.is_null() || value.type() == type) {
    return value;
  }
  if (type == Tree::value_t::string && value.is_primitive()) {
    throw Error("{} must be a string: put {} in quotes", field, value.dump());
  }
  throw Error("{} must be of type {}, not {}", field, Tree(type).type_name(), value.type_name());
}

std::string string_in(const Tree& value, std::string_view field) {
  return text_of(typed(value, Tree::value_t::string, field));
}

void merge_map(SettingMap& map, const Tree& value, std::string_view field, ConfigRole role,
               const std::string& origin) {
  if (value.is_null()) {
    map.clear();
  }
  for (const auto& entry : typed(value, Tree::value_t::object, field).items()) {
    if (entry.value().is_null() && role == ConfigRole::drop_in) {
      map.erase(entry.key());
    } else {
      const auto name = fmt::format("{}.{}", field, printable(entry.key()));
      map[entry.key()] = {string_in(entry.value(), name), origin};
    }
  }
  require_few(map.size(), field);
}

// Unlike the entries of a string map, this may be a bare number or have spaces around it.
Quantity quantity_in(const Tree& value) {
  if (value.is_null()) {
    return {};
  }
  if (value.is_structured()) {
    throw Error("reservedMemory.limits must hold quantities");
  }
  std::string text = value.is_string() ? text_of(value) : value.dump();
  if (value.is_number_float() && text.ends_with(".0")) {  // Go writes 1e8 as 100000000
    text.resize(text.size() - 2);
  }
  try {
    return Quantity::parse(trim(text));
  } catch (const Error& error) {
    throw Error("reservedMemory: {}", error.what());
  }
}

std::vector<Sourced<NodeAmount>> reserved_memory_in(const Tree& list, const std::string& origin) {
  std::vector<Sourced<NodeAmount>> amounts;
  for (const Tree& item : typed(list, Tree::value_t::array, "reservedMemory")) {
    const Tree& id = member(typed(item, Tree::value_t::object, "each reservedMemory"), "numaNode");
    if (!id.is_null() && !id.is_number_integer()) {
      throw Error("reservedMemory.numaNode must be a whole number, without quotes");
    }
    const NodeId node = id.is_null() ? 0 : parse_node(id.dump());
    const Tree& limits = member(item, "limits");
    for (const auto& limit :
         typed(limits, Tree::value_t::object, "reservedMemory.limits").items()) {
      amounts.push_back({{node, limit.key(), quantity_in(limit.value())}, origin});
    }
  }
  require_few(amounts.size(), "reservedMemory");
  return amounts;
}

void apply_scalars(Settings& settings, const Tree& config, const std::string& origin) {
  Settings defaults;
  for (const auto& field : kTextFields) {
    if (config.contains(field.key)) {
      const std::string text = string_in(member(config, field.key), field.key);
      field.of(settings) = text.empty() ? field.of(defaults) : Setting{text, origin};
    }
  }
  for (const auto& field : kSwitchFields) {
    if (!field.key.empty() && config.contains(field.key)) {
      const Tree& value = typed(member(config, field.key), Tree::value_t::boolean, field.key);
      field.of(settings) =
          value.is_null() ? field.of(defaults) : Sourced<bool>{value.get<bool>(), origin};
    }
  }
}

void apply_collections(Settings& settings, const Tree& config, ConfigRole role,
                       const std::string& origin) {
  for (const auto& field : kMapFields) {
    if (config.contains(field.key)) {
      merge_map(field.of(settings), member(config, field.key), field.key, role, origin);
    }
  }
  if (const auto list = config.find("reservedMemory"); list != config.end()) {
    settings.reserved_memory = reserved_memory_in(*list, origin);
  }
  if (const auto list = config.find("enforceNodeAllocatable"); list != config.end()) {
    settings.targets =
        list->is_null() ? Settings().targets : decltype(settings.targets){{}, origin};
    for (const Tree& target : typed(*list, Tree::value_t::array, list.key())) {
      settings.targets.value.push_back(string_in(target, list.key()));
    }
  }
}

void apply_feature_gates(Settings& settings, const Tree& config, const std::string& origin) {
  const auto gates = config.find("featureGates");
  if (gates == config.end() || !(gates->is_null() || gates->contains(kHugepagesGate))) {
    return;
  }
  const Tree& gate = typed(member(*gates, kHugepagesGate), Tree::value_t::boolean, kHugepagesGate);
  settings.hugepages_gate =
      gate.is_null() ? std::nullopt : std::optional(Sourced<bool>{gate.get<bool>(), origin});
}

// The kubelet applies its default eviction thresholds only when it loads a --config file.
void add_default_thresholds(Settings& settings, const Tree& config) {
  if (member(config, "evictionHard").is_null() ||
      member(config, "mergeDefaultEvictionSettings") == true) {
    settings.eviction_hard.try_emplace("memory.available", Setting{"100Mi"});
    settings.eviction_hard.try_emplace("nodefs.available", Setting{"10%"});
  }
}

// Returns the known field that matches the key apart from case, or else the key itself.
std::string proper_case_of(const std::string& key) {
  std::vector<std::string_view> fields{"reservedMemory", "enforceNodeAllocatable", "featureGates"};
  const auto add_keys = [&](const auto& table) {
    for (const auto& field : table) {
      fields.push_back(field.key);
    }
  };
  add_keys(kMapFields);
  add_keys(kTextFields);
  add_keys(kSwitchFields);
  const auto field = std::ranges::find_if(fields, [&](std::string_view name) {
    return ::strcasecmp(std::string(name).c_str(), key.c_str()) == 0;
  });
  return field == fields.end() ? key : std::string(*field);
}

void note_ignored_keys(Settings& settings, const Tree& config, const std::string& origin) {
  const auto note = [&](const std::string& key, std::string_view right) {
    settings.ignored.push_back({fmt::format("{}, which is not {}", printable(key), right), origin});
  };
  for (const auto& entry : config.items()) {
    if (const std::string proper = proper_case_of(entry.key()); proper != entry.key()) {
      note(entry.key(), proper);
    }
  }
  for (const Tree& item : member(config, "reservedMemory")) {
    for (const auto& entry : item.items()) {
      if (entry.key() != "numaNode" && entry.key() != "limits") {
        note(entry.key(), "numaNode or limits");
      }
    }
  }
  require_few(settings.ignored.size(), "the list of unknown keys");
}

void apply_drop_in(Settings& settings, const Tree& written, const std::string& text,
                   const std::string& origin) {
  if (const auto key = repeated_key(text)) {
    throw Error("\"{}\" stands twice in one map", printable(*key));
  }
  const Tree config = with_proper_case(written);
  apply_scalars(settings, config, origin);
  apply_collections(settings, config, ConfigRole::drop_in, origin);
  apply_feature_gates(settings, config, origin);
}

}  // namespace

void apply_config(Settings& settings, const std::string& text, ConfigRole role,
                  const std::string& origin) {
  about_file(origin, [&] {
    const Tree document = parse_document(text);
    require_configuration(document);
    if (role == ConfigRole::drop_in) {
      apply_drop_in(settings, document, text, origin);
    } else {
      note_repeated_key(settings, text, origin);
      apply_main_fields(settings, document, origin);
    }
  });
}

void about_file(const std::string& origin, const std::function<void()>& read) {
  try {
    read();
  } catch (const Unreadable& error) {
    throw Unreadable("cannot read {}: {}", origin, error.what());
  } catch (const Error& error) {
    throw Error("{}: {}", origin, error.what());
  }
}

bool is_meant_for_kubelet(const Tree& document) {
  if (document.contains("kind")) {
    return member(document, "kind") == "KubeletConfiguration";
  }
  return text_of(member(document, "apiVersion")) == kApiVersion ||
         document.contains("reservedMemory") ||
         std::ranges::any_of(kMapFields,
                             [&](const auto& field) { return document.contains(field.key); });
}

const Tree& require_configuration(const Tree& document) {
  const std::string kind = text_of(member(document, "kind"));
  if (document.is_null()) {
    throw Error("it is empty");
  }
  if (kind == "Config") {
    throw Error("it is a kubeconfig, not the file that the kubelet's --config names");
  }
  if (kind != "KubeletConfiguration" || text_of(member(document, "apiVersion")) != kApiVersion) {
    throw Error("it needs \"apiVersion: {}\" and \"kind: KubeletConfiguration\"{}", kApiVersion,
                kind == "KubeletConfiguration" ? "" : " in its first document");
  }
  return document;
}

Tree with_proper_case(const Tree& config) {
  Tree proper = Tree::object();
  for (const auto& entry : config.items()) {
    proper[proper_case_of(entry.key())] = entry.value();
  }
  return proper;
}

void apply_fields(Settings& settings, const Tree& config, const std::string& origin) {
  apply_scalars(settings, config, origin);
  apply_collections(settings, config, ConfigRole::main, origin);
  apply_feature_gates(settings, config, origin);
  note_ignored_keys(settings, config, origin);
}

void apply_main_fields(Settings& settings, const Tree& config, const std::string& origin) {
  apply_fields(settings, config, origin);
  add_default_thresholds(settings, config);
}

void note_repeated_key(Settings& settings, const std::string& text, const std::string& origin) {
  if (const auto key = repeated_key(text)) {
    settings.ignored.push_back({fmt::format("the first of two {}", printable(*key)), origin});
  }
}

}  // namespace hugeward
