#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/cgroupfs.hpp"
#include "host/sysfs.hpp"
#include "model/snapshot.hpp"
#include "probes/account_table.hpp"
#include "probes/bpf_map.hpp"
#include "probes/bpf_object.hpp"
#include "probes/probe_table.hpp"

struct bpf_link;

namespace hugeward {

// The contract counts a page size in base pages.
std::uint32_t base_pages_of(PageSize size);
PageSize size_of_base_pages(std::uint32_t base_pages);

struct ProbeExtras {
  std::set<std::string_view> names;  // loaded whatever their role
  unsigned ring_bytes = 0;           // where the usual ring is too small
  hw_trace_filter trace{};
};

// The probes of some roles that work on this kernel, loaded and attached.
class Probes {
 public:
  // Throws if BPF cannot be used at all. A single probe that fails is only a gap.
  Probes(const std::set<Role>& roles, const Sysfs& sysfs, const Cgroupfs& cgroupfs,
         const std::vector<std::string>& disabled, const ProbeExtras& extras = {});

  bool has(std::string_view probe) const { return working_.contains(probe); }
  const std::vector<Gap>& gaps() const { return gaps_; }
  // Every probe of the roles that has anything to do here, and whether it works.
  std::map<std::string, bool> attached() const;

  bpf_program* program(std::string_view probe) const;
  // Runs a program of the role `look` on `context`, which it may change.
  template <typename Context>
  bool run(std::string_view probe, Context& context) const {
    return run(probe, &context, sizeof(context));
  }

  int map_fd(const char* name) const { return object_->map_fd(name); }
  template <typename Key, typename Value>
  BpfMap<Key, Value> map(const char* name) const {
    return BpfMap<Key, Value>(map_fd(name));
  }
  hw_state& state() const { return object_->state(); }
  // Events for which there was no room, and the skipped runs as last counted.
  std::uint64_t events_lost() const;
  // A preemptible kernel skips a hook while another task was preempted in it on the same CPU.
  // Asking takes a system call for each.
  void count_skipped_runs();
  AccountTable accounts() const { return AccountTable(object_->accounts()); }

  // The address of the kernel's record of each pool.
  const std::map<PageSize, std::uint64_t>& hstates() const { return hstates_; }

 private:
  using Choices = std::vector<std::pair<const Probe*, ProgramChoice>>;

  void load(Choices choices, const hw_settings& settings, MapSizes sizes,
            std::string_view kernel_types);
  void find_pools(const std::vector<PageSize>& sizes);
  void attach();
  bool run(std::string_view probe, void* context, std::size_t size) const;
  void give_up(const Probe& probe, std::string cause);

  Skeleton skeleton_;
  std::optional<BpfObject> object_;
  std::vector<std::unique_ptr<bpf_link, int (*)(bpf_link*)>> links_;
  std::map<std::string_view, const Probe*> working_;
  std::set<std::string_view> missing_;
  std::vector<Gap> gaps_;
  std::map<PageSize, std::uint64_t> hstates_;
  std::uint64_t skipped_runs_ = 0;
};

}  // namespace hugeward
