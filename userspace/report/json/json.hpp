#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/reports.hpp"

namespace hugeward {

using Json = nlohmann::ordered_json;

// Each ends with a newline. Names that go into `json` must have been made printable.
std::string json_line(const Json& json);
std::string json_document(const Json& json);

Json json_of(const WorkloadNames& names);
Json json_of(const IncidentReport& incident);
Json json_of(const StatusReport& status);
Json json_of(const HistoryReport& history);

// The document on the agent's socket. The parser throws if it is cut short or of another version.
std::string serialize(const AgentReport& report);
AgentReport parse_agent_report(std::string_view text);

// A line of the stored history. The parser returns nothing for a damaged one.
std::string serialize(const HistoryEntry& entry);
std::optional<HistoryEntry> parse_history_entry(std::string_view line);

}  // namespace hugeward
