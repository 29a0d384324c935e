#include "report/json/suggestion.hpp"

#include <nlohmann/json.hpp>

#include "report/json/json.hpp"
#include "report/suggested_pages.hpp"

namespace hugeward {
namespace {

Json amounts_json(const PagesBySize& amounts) {
  Json json = Json::object();
  for (const auto& [size, pages] : amounts) {
    json[size.resource()] = size.bytes_of(pages);
  }
  return json;
}

}  // namespace

std::string suggestion_json(const Suggestion& suggestion) {
  Json nodes = Json::array();
  for (const auto& [node, amounts] : suggested_by_node(suggestion)) {
    nodes.push_back({{"numa_node", node}, {"reserved", amounts_json(amounts)}});
  }
  return json_document(
      {{"system_reserved", amounts_json(suggested_for(suggestion, &Reservation::system))},
       {"kube_reserved", amounts_json(suggested_for(suggestion, &Reservation::kube))},
       {"nodes", nodes},
       {"unknown", amounts_json(suggestion.unknown)}});
}

}  // namespace hugeward
