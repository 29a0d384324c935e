#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/enforcement.hpp"
#include "model/finding.hpp"
#include "model/snapshot.hpp"

namespace hugeward {

// Snapshots as Prometheus text. One that is kept from scrape to scrape pays only for what changed.
class Metrics {
 public:
  Metrics();
  Metrics(const Metrics&) = delete;
  Metrics(Metrics&&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  Metrics& operator=(Metrics&&) = delete;
  ~Metrics();

  void update(const Snapshot& snapshot, const std::vector<Finding>& findings,
              std::size_t max_workloads);
  void update(const Enforcement& enforcement);

  std::string text();
  std::string gzip();

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace hugeward
