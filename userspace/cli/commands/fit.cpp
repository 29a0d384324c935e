#include "diagnose/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands/commands.hpp"
#include "cli/flags/observe.hpp"
#include "cli/flags/values.hpp"
#include "diagnose/phrases.hpp"
#include "host/cgroupfs.hpp"
#include "model/error.hpp"
#include "model/quantity.hpp"
#include "model/text.hpp"
#include "observe/observer.hpp"
#include "report/json/json.hpp"
#include "report/text/style.hpp"

namespace hugeward {
namespace {

// Reads a cgroup and its ancestors, which a snapshot lacks unless they already use hugepages.
void add_lineage(const Cgroupfs& cgroupfs, std::string_view cgroup, PageSize size,
                 Cgroups& cgroups) {
  for (std::optional path = cgroup; path; path = parent_of(*path)) {
    Cgroup& known = cgroups[std::string(*path)];
    known.limits[size] = cgroupfs.limits(*path, size).value_or(Limits{});
    known.charges[size] = cgroupfs.charges(*path, size).value_or(Charges{});
  }
}

Json fit_json(PageSize size, const FitRequest& request, const Fit& fit) {
  Json obstacles = Json::array();
  for (const Obstacle& obstacle : fit.obstacles) {
    obstacles.push_back({{"name", obstacle.name},
                         {"room", size.bytes_of(obstacle.room)},
                         {"message", obstacle.message}});
  }
  return {{"fits", fit.obstacles.empty()},
          {"bytes", size.bytes_of(request.pages)},
          {"page_size", size.bytes},
          {"numa_nodes", std::vector(fit.nodes.begin(), fit.nodes.end())},
          {"cgroup", request.cgroup ? Json(printable(*request.cgroup)) : Json()},
          {"room", size.bytes_of(fit.room)},
          {"unreserved", size.bytes_of(fit.unreserved)},
          {"obstacles", obstacles}};
}

std::string fit_text(PageSize size, const FitRequest& request, const Fit& fit) {
  const Style style = Style::of_stdout();
  const bool fits = fit.obstacles.empty();
  std::string text = fmt::format(
      "{} ({}) {} on {}{}: there is room for {}\n", binary_quantity(size.bytes_of(request.pages)),
      phrase::pages(request.pages, size),
      fits ? style.paint(Tone::green, "fits") : style.paint(Tone::red, "does not fit"),
      phrase::nodes(fit.nodes), request.cgroup ? " in " + printable(*request.cgroup) : "",
      fit.room == 0 ? "none" : binary_quantity(size.bytes_of(fit.room)));
  for (const Obstacle& obstacle : fit.obstacles) {
    text += style.paragraph(fmt::format("{}: {}", obstacle.name, obstacle.message), 2);
  }
  if (fits && !request.cgroup && request.pages > fit.unreserved) {
    text +=
        style.paragraph(fmt::format("it would take {} reserved for the host's daemons; name its "
                                    "--cgroup to judge that",
                                    phrase::pages(request.pages - fit.unreserved, size)),
                        2);
  }
  return text;
}

class FitCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.parsed({"SIZE", "512Mi", "How much, rounded up to whole pages"},
                 [this](const std::string& text) { bytes_ = parse_bytes(text); });
    flags.parsed({"--page-size", "2Mi", "Default: the smallest size that has a pool"},
                 [this](const std::string& text) { size_ = PageSize{parse_bytes(text)}; });
    flags.parsed({"--numa-node", "0", "Only from this node, or these, as in 0,2-3"},
                 [this](const std::string& text) { nodes_ = nodes_ | parse_nodes(text); });
    flags.parsed(
        {"--cgroup", "/system.slice/ovs-vswitchd.service",
         "For a process in this cgroup: its limits, its cpuset and the reservations apply"},
        [this](const std::string& text) { cgroup_ = text; });
    flags.toggle("--json", "Print JSON", json_);
    declare_observe_flags(flags, options_);
  }

  Exit run() override {
    // Leaves room to round up to a page of any size.
    constexpr Bytes kLargest = Bytes{1} << 62;
    if (bytes_ == 0 || bytes_ > kLargest) {
      throw Error("fit needs a size between 1 and 4Ei, as in: hugeward fit 512Mi");
    }
    Snapshot snapshot = Observer(options_, Observation::once).snapshot();
    const Pool pool = with_real_overcommit(chosen_pool(snapshot), snapshot.nodes);
    FitRequest request{pool.size.pages_for(bytes_), chosen_nodes(pool)};
    if (cgroup_) {
      const Cgroupfs cgroupfs(options_.paths);
      const std::string cgroup = existing_cgroup(cgroupfs, *cgroup_);
      add_lineage(cgroupfs, cgroup, pool.size, snapshot.cgroups);
      request.cgroup = cgroup;
      request.cpuset = cgroupfs.allowed_nodes(cgroup);
    }
    const Fit fit = judge_fit(snapshot, pool, request);
    if (fit.obstacles.empty() && may_take_unseen_promise(snapshot, pool, request, fit)) {
      throw Error("cannot tell: the pool has promised {}, and it takes root and BPF to see where",
                  phrase::pages(pool.promised, pool.size));
    }
    print_result(json_ ? json_document(fit_json(pool.size, request, fit))
                       : fit_text(pool.size, request, fit));
    return fit.obstacles.empty() ? Exit::fine : Exit::problem;
  }

 private:
  const Pool& chosen_pool(const Snapshot& snapshot) const {
    if (snapshot.pools.empty()) {
      throw Error("this kernel has no hugepages");
    }
    std::vector<std::string> sizes;
    for (const Pool& pool : snapshot.pools) {
      if (size_ ? pool.size == *size_ : pool.capacity() + pool.overcommit > 0) {
        return pool;
      }
      sizes.push_back(pool.size.name());
    }
    if (size_) {
      throw Error("--page-size: this machine has no {} pages, only {}", size_->name(),
                  phrase::list(sizes));
    }
    return snapshot.pools.front();
  }

  NodeSet chosen_nodes(const Pool& pool) const {
    const NodeSet all = pool.node_set();
    if (!all.includes(nodes_)) {
      throw Error("--numa-node {}: this machine has memory only on {}", nodes_.to_string(),
                  phrase::nodes(all));
    }
    return nodes_.empty() ? all : nodes_;
  }

  Bytes bytes_ = 0;
  std::optional<PageSize> size_;
  NodeSet nodes_;
  std::optional<std::string> cgroup_;
  bool json_ = false;
  ObserveOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_fit() { return std::make_unique<FitCommand>(); }

}  // namespace hugeward
