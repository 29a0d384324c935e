#include "report/json/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/json/fields.hpp"
#include "report/time.hpp"

namespace hugeward {
namespace {

// Increase this when a key of the agent's document is removed or changes its meaning.
constexpr int kAgentReportVersion = 1;

// Converts a type to JSON and back. This general case is for the reports listed in fields.hpp.
template <typename T>
struct Codec {
  static Json encode(const T& report) {
    Json json = Json::object();
    fields(report, [&]<typename Field>(std::string_view key, const Field& field) {
      json[std::string(key)] = Codec<Field>::encode(field);
    });
    return json;
  }
  static T decode(const Json& json) {
    T report;
    fields(report, [&]<typename Field>(std::string_view key, Field& field) {
      // An earlier release lacks the keys that were added since, but never a time.
      if (json.contains(std::string(key)) || std::same_as<Field, WallTime>) {
        field = Codec<Field>::decode(json.at(std::string(key)));
      }
    });
    return report;
  }
};

template <>
struct Codec<std::string> {
  static Json encode(const std::string& text) { return text; }
  // It was printable when it was written, but a file can be damaged.
  static std::string decode(const Json& json) { return printable_line(json.get<std::string>()); }
};

template <std::integral T>
struct Codec<T> {
  static Json encode(const T& value) { return value; }
  static T decode(const Json& json) { return json.get<T>(); }
};

template <typename T>
struct Codec<std::optional<T>> {
  static Json encode(const std::optional<T>& value) {
    return value ? Codec<T>::encode(*value) : Json();
  }
  static std::optional<T> decode(const Json& json) {
    return json.is_null() ? std::nullopt : std::optional(Codec<T>::decode(json));
  }
};

template <typename T>
struct Codec<std::vector<T>> {
  static Json encode(const std::vector<T>& values) {
    Json json = Json::array();
    for (const T& value : values) {
      json.push_back(Codec<T>::encode(value));
    }
    return json;
  }
  static std::vector<T> decode(const Json& json) {
    std::vector<T> values(json.size());
    std::transform(json.begin(), json.end(), values.begin(), Codec<T>::decode);
    return values;
  }
};

template <>
struct Codec<std::map<NodeId, Bytes>> {
  static Json encode(const std::map<NodeId, Bytes>& by_node) {
    Json json = Json::object();
    for (const auto& [node, bytes] : by_node) {
      json[std::to_string(node)] = bytes;
    }
    return json;
  }
  static std::map<NodeId, Bytes> decode(const Json& json) {
    std::map<NodeId, Bytes> by_node;
    for (const auto& entry : json.items()) {
      by_node[std::stoi(entry.key())] = entry.value().get<Bytes>();
    }
    return by_node;
  }
};

template <>
struct Codec<NodeSet> {
  static Json encode(const NodeSet& nodes) { return std::vector(nodes.begin(), nodes.end()); }
  static NodeSet decode(const Json& json) {
    NodeSet nodes;
    for (const Json& node : json) {
      nodes.insert(node.get<NodeId>());
    }
    return nodes;
  }
};

template <>
struct Codec<PageSize> {
  static Json encode(PageSize size) { return size.bytes; }
  static PageSize decode(const Json& json) { return {json.get<Bytes>()}; }
};

template <>
struct Codec<WallTime> {
  static Json encode(WallTime time) { return rfc3339(time); }
  static WallTime decode(const Json& json) { return parse_rfc3339(json.get<std::string>()); }
};

template <>
struct Codec<Group> {
  static Json encode(Group group) { return name_of(group); }
  static Group decode(const Json& json) {
    const auto* found = std::find_if(kGroups.begin(), kGroups.end(),
                                     [&](Group group) { return json == encode(group); });
    return found != kGroups.end() ? *found : Group::unknown;
  }
};

template <>
struct Codec<Severity> {
  static Json encode(Severity severity) { return name_of(severity); }
  static Severity decode(const Json& json) {
    return json == encode(Severity::critical) ? Severity::critical : Severity::warning;
  }
};

template <typename T>
Json encoded(const T& value) {
  return Codec<T>::encode(value);
}

std::string dumped(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string json_line(const Json& json) { return dumped(json, -1); }
std::string json_document(const Json& json) { return dumped(json, 2); }

Json json_of(const WorkloadNames& names) { return encoded(names); }
Json json_of(const IncidentReport& incident) { return encoded(incident); }
Json json_of(const StatusReport& status) { return encoded(status); }
Json json_of(const HistoryReport& history) { return encoded(history); }

std::string serialize(const AgentReport& report) {
  Json json = encoded(report);
  json["version"] = kAgentReportVersion;
  return json_line(json);
}

std::string serialize(const HistoryEntry& entry) { return json_line(encoded(entry)); }

std::optional<HistoryEntry> parse_history_entry(std::string_view line) {
  try {
    const Json json = Json::parse(line);
    return json.contains("key") ? std::optional(Codec<HistoryEntry>::decode(json)) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

AgentReport parse_agent_report(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (json.at("version") != kAgentReportVersion) {
      throw Error("it is of another release");
    }
    return Codec<AgentReport>::decode(json);
  } catch (const std::exception& error) {
    throw Error("its answer cannot be read: {}", printable_line(error.what()));
  }
}

}  // namespace hugeward
