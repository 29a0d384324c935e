#include "report/json/who.hpp"

#include <nlohmann/json.hpp>

#include "model/text.hpp"
#include "report/json/json.hpp"

namespace hugeward {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json keeper_json(const Keeper& keeper, std::size_t number) {
  Json json{{"keeper", number},
            {"kind", name_of(keeper.kind)},
            {"page_size", keeper.size.bytes},
            {"numa_node", nullptr},
            {"bytes", 0},
            {"promised_bytes", 0},
            {"pids", Json::array()},
            {"comms", Json::array()},
            {"path", text_or_null(printable(keeper.path))},
            {"files", keeper.files},
            {"segment", keeper.segment ? Json(*keeper.segment) : Json()},
            {"deleted", keeper.deleted},
            {"orphaned", keeper.orphaned},
            {"command", text_or_null(keeper.command)},
            {"note", text_or_null(keeper.note)},
            {"cgroup", text_or_null(printable(keeper.cgroup))}};
  for (const Process& process : keeper.processes) {
    json["pids"].push_back(process.pid);
    json["comms"].push_back(printable(process.comm));
  }
  json.update(json_of(keeper.workload ? names_of(*keeper.workload) : WorkloadNames{}));
  return json;
}

Json pool_totals_json(const Pool& pool) {
  Json by_node = Json::object();
  for (const NodePool& node : pool.nodes) {
    by_node[std::to_string(node.node)] = pool.size.bytes_of(node.total_used());
  }
  return {{"page_size", pool.size.bytes},
          {"used", pool.size.bytes_of(pool.total_used())},
          {"used_by_node", std::move(by_node)},
          {"promised", pool.size.bytes_of(pool.promised)}};
}

}  // namespace

std::string who_json(const KeeperList& list) {
  Json pools = Json::array();
  for (const Pool& pool : list.pools) {
    pools.push_back(pool_totals_json(pool));
  }
  Json entries = Json::array();
  std::size_t number = 0;
  for (const Keeper& keeper : list.keepers) {
    const Json shared = keeper_json(keeper, ++number);
    for (const auto& [node, pages] : keeper.used) {
      Json& entry = entries.emplace_back(shared);
      entry["numa_node"] = node;
      entry["bytes"] = keeper.size.bytes_of(pages);
    }
    if (keeper.promised > 0) {
      entries.emplace_back(shared)["promised_bytes"] = keeper.size.bytes_of(keeper.promised);
    }
  }
  return json_document(
      {{"settled", list.settled}, {"pools", std::move(pools)}, {"keepers", std::move(entries)}});
}

}  // namespace hugeward
