#pragma once

#include <prometheus/metric_family.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "model/node_set.hpp"
#include "model/units.hpp"
#include "model/workload.hpp"

namespace hugeward {

// A value must be printable: Prometheus refuses a whole scrape for one byte that is not UTF-8.
using Label = prometheus::ClientMetric::Label;
using Labels = std::vector<Label>;

// Without a node or a size the value is empty, and so the label is left out.
Label node_label(std::optional<NodeId> node);
Label size_label(std::optional<PageSize> size);
Label group_label(Group group);

// Adds series to one family of an Exposition.
class Family {
 public:
  explicit Family(prometheus::MetricFamily& family) : family_(&family) {}

  // Labels with an empty value are left out.
  void add(std::int64_t value, Labels labels = {}) const;
  void add_fraction(double value, Labels labels = {}) const;

 private:
  prometheus::MetricFamily* family_;
};

// The metric families of one scrape, in the order in which they were declared.
class Exposition {
 public:
  Family gauge(const char* name, const char* help);
  Family counter(const char* name, const char* help);

  // Prometheus's text format. Families without series are left out.
  std::string text() &&;

 private:
  std::deque<prometheus::MetricFamily> families_;  // a deque keeps each Family's pointer valid
};

}  // namespace hugeward
