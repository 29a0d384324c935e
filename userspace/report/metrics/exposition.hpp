#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/node_set.hpp"
#include "model/units.hpp"
#include "model/workload.hpp"
#include "report/metrics/gzip.hpp"

namespace hugeward {

// One sample. It is cheap to make and compare; labels become text only when it has changed.
struct Series {
  struct Label {
    std::string_view name;
    std::string_view value;  // must outlive the exposition, as literals do

    bool operator==(const Label&) const = default;
  };

  double value = 0;
  std::optional<NodeId> node;
  std::optional<PageSize> size;
  std::array<Label, 2> labels{};
  WorkloadRef workload;
  bool with_cgroup = false;  // the workload's names do not tell it from all others

  bool operator==(const Series& other) const;
};

enum class MetricKind : std::uint8_t { gauge, counter };

// A metric family that keeps its text. Serialising and compressing cost far more than a snapshot,
// so series stand in blocks, and only a block that has changed is made again.
class Family {
 public:
  Family(const char* name, MetricKind kind, const char* help)
      : name_(name), kind_(kind), help_(help) {}

  // `block` keeps a series in one place while others come and go. By default blocks fill in order.
  void add(Series series, std::optional<std::size_t> block = std::nullopt);
  // What was added since the last commit replaces the family's series.
  void commit();
  void collect(std::vector<Fragment*>& fragments);

 private:
  struct Block {
    std::vector<Series> added;
    std::vector<Series> series;
    Fragment fragment;
  };

  std::string serialized(const std::vector<Series>& series) const;

  const char* name_;
  MetricKind kind_;
  const char* help_;
  std::size_t added_ = 0;
  Fragment heading_;
  std::vector<Block> blocks_;
};

}  // namespace hugeward
