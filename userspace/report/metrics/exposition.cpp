#include "report/metrics/exposition.hpp"

#include <prometheus/text_serializer.h>

#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kSeriesInBlock = 16;

prometheus::ClientMetric client_metric(const Series& series) {
  prometheus::ClientMetric metric;
  metric.gauge.value = metric.counter.value = series.value;
  const auto label = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) {
      metric.label.push_back({std::string(name), printable(value)});
    }
  };
  for (const auto& [name, value] : series.labels) {
    label(name, value);
  }
  if (const WorkloadRef& workload = series.workload) {
    label("group", name_of(workload->group));
    label("namespace", workload->pod_namespace);
    label("pod", workload->pod);
    label("container", workload->container);
    label("unit", workload->unit);
    label("cgroup", series.with_cgroup ? workload->cgroup : "");
  }
  label("numa_node", series.node ? std::to_string(*series.node) : "");
  label("size", series.size ? series.size->name() : "");
  return metric;
}

}  // namespace

bool Series::operator==(const Series& other) const {
  return value == other.value && node == other.node && size == other.size &&
         labels == other.labels && with_cgroup == other.with_cgroup &&
         (workload == other.workload ||
          (workload && other.workload && *workload == *other.workload));
}

void Family::add(Series series, std::optional<std::size_t> block) {
  const std::size_t index = block.value_or(added_++ / kSeriesInBlock);
  if (index >= blocks_.size()) {
    blocks_.resize(index + 1);
  }
  blocks_[index].added.push_back(std::move(series));
}

void Family::commit() {
  if (heading_.text().empty()) {
    heading_ = Fragment(serialized({}));
  }
  for (Block& block : blocks_) {
    if (block.added != block.series) {
      block.fragment = Fragment(serialized(block.added).substr(heading_.text().size()));
      block.series.swap(block.added);
    }
    block.added.clear();
  }
  added_ = 0;
}

void Family::collect(std::vector<Fragment*>& fragments) {
  const std::size_t before = fragments.size();
  for (Block& block : blocks_) {
    if (block.series.empty()) {
      continue;
    }
    if (fragments.size() == before) {
      fragments.push_back(&heading_);
    }
    fragments.push_back(&block.fragment);
  }
}

std::string Family::serialized(const std::vector<Series>& series) const {
  using prometheus::MetricType;
  std::vector<prometheus::MetricFamily> families{
      {name_, help_, kind_ == MetricKind::gauge ? MetricType::Gauge : MetricType::Counter}};
  families.front().metric.reserve(series.size());
  for (const Series& each : series) {
    families.front().metric.push_back(client_metric(each));
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace hugeward
