#include "report/metrics/exposition.hpp"

#include <prometheus/text_serializer.h>

#include <utility>

namespace hugeward {

Label node_label(std::optional<NodeId> node) {
  return {"numa_node", node ? std::to_string(*node) : ""};
}

Label size_label(std::optional<PageSize> size) { return {"size", size ? size->name() : ""}; }

Label group_label(Group group) { return {"group", std::string(name_of(group))}; }

void Family::add(std::int64_t value, Labels labels) const {
  add_fraction(static_cast<double>(value), std::move(labels));
}

void Family::add_fraction(double value, Labels labels) const {
  std::erase_if(labels, [](const Label& label) { return label.value.empty(); });
  prometheus::ClientMetric& series = family_->metric.emplace_back();
  series.label = std::move(labels);
  (family_->type == prometheus::MetricType::Gauge ? series.gauge.value : series.counter.value) =
      value;
}

Family Exposition::gauge(const char* name, const char* help) {
  families_.push_back({name, help, prometheus::MetricType::Gauge});
  return Family(families_.back());
}

Family Exposition::counter(const char* name, const char* help) {
  families_.push_back({name, help, prometheus::MetricType::Counter});
  return Family(families_.back());
}

std::string Exposition::text() && {
  std::vector<prometheus::MetricFamily> filled;
  for (prometheus::MetricFamily& family : families_) {
    if (!family.metric.empty()) {
      filled.push_back(std::move(family));
    }
  }
  return prometheus::TextSerializer().Serialize(filled);
}

}  // namespace hugeward
