#pragma once

#include <gmock/gmock.h>

#include "fake_kernel.hpp"
#include "observe/observer.hpp"
#include "temp_tree.hpp"

namespace hugeward {

// An Observer of a machine that has 16 pages on each of two NUMA nodes, a fake kernel, and a clock
// that the test moves. The functions keep sysfs and the kernel in step.
class ObservedMachine : public testing::Test {
 public:
  static constexpr PageSize kSize{2 << 20};
  static constexpr const char* kPool = "/hugepages/hugepages-2048kB/";

  ObservedMachine() {
    tree.write("sys/devices/system/node/has_memory", "0-1\n");
    tree.write("sys/fs/cgroup/cgroup.controllers", "hugetlb\n");
    tree.write("sys/fs/cgroup/pods/cgroup.procs", "");
    tree.write("proc/meminfo", "");
    write_counter("sys/kernel/mm", "nr_overcommit_hugepages", 0);
    set_promised(0);
    add_node(0);
    add_node(1);
  }

  void start() {
    ObserveOptions options{.paths = {tree.path("sys"), tree.path("proc"), tree.root()},
                           .reservations = {.pods_cgroup = "/pods", .no_kubelet = true}};
    observer.emplace(options, Observation::continuous, nullptr, nullptr,
                     ObserverInputs{[this](auto&&...) { return load(); }, [this] { return now; }});
  }

  Snapshot snapshot() { return observer.value().snapshot(); }

  Snapshot snapshot_after(Clock::duration pause) {
    now += pause;
    return snapshot();
  }

  void add_node(NodeId node) {
    tree.write(node_directory(node) + "/meminfo",
               fmt::format("Node {} MemTotal: 999999 kB\n", node));
    write_counter(node_directory(node), "nr_hugepages", 16);
    write_counter(node_directory(node), "surplus_hugepages", 0);
    set_free(node, 16);
  }

  void set_free(NodeId node, Pages pages) const {
    write_counter(node_directory(node), "free_hugepages", pages);
  }

  void set_promised(Pages pages) const { write_counter("sys/kernel/mm", "resv_hugepages", pages); }

  CgroupId add_cgroup(const std::string& path, const std::string& max = "max") const {
    tree.write("sys/fs/cgroup" + path + "/hugetlb.2MB.max", max + "\n");
    tree.write("sys/fs/cgroup" + path + "/hugetlb.2MB.rsvd.max", "max\n");
    return Cgroupfs({tree.path("sys")}).id(path).value();
  }

  void remove_cgroup(const std::string& path) const {
    const CgroupId id = Cgroupfs({tree.path("sys")}).id(path).value();
    std::filesystem::remove_all(tree.path("sys/fs/cgroup" + path));
    if (kernel->watched.erase(id) > 0) {
      kernel->events.emplace_back(CgroupEvent{id});
    }
  }

  // The only pages on that NUMA node.
  void take(CgroupId cgroup, NodeId node, Pages pages) const {
    kernel->ledger[node] = {cgroup, 0, kSize, node, pages, pages};
    kernel->changes.accounts = true;
    set_free(node, 16 - pages);
  }

  // A process's only mapping. The caller sets the pool's total.
  void promise(int pid, CgroupId cgroup, Pages pages) const {
    const auto id = static_cast<ObjectId>(pid);
    kernel->mappings[pid] = {{.id = id,
                              .file = id,
                              .process = {pid, "job"},
                              .cgroup = cgroup,
                              .size = kSize,
                              .pages = pages,
                              .promised = pages}};
    kernel->changed_mappers.insert(pid);
    kernel->changes.mappings = true;
  }

  void refuse(int pid, CgroupId cgroup) const {
    const RepeatKey key{static_cast<std::uint32_t>(pid)};
    Failure failure{{.first = now, .last = now, .process = {pid, "job"}, .size = kSize}};
    failure.cause = Cause::pool_exhausted;
    kernel->events.emplace_back(RefusalEvent{failure, cgroup, 0, key});
    kernel->folds[key] = {now, now, 1};
    ++kernel->counted.refusals[{cgroup, kSize, failure.cause}];
    kernel->changes.tallies = true;
  }

  TempTree tree;
  Instant now = Instant() + std::chrono::hours(1);
  std::function<void(LoadedKernel&)> on_load = [](LoadedKernel&) {};
  FakeKernel* kernel = nullptr;  // the one that was loaded last
  std::optional<Observer> observer;

 private:
  static std::string node_directory(NodeId node) {
    return fmt::format("sys/devices/system/node/node{}", node);
  }

  void write_counter(const std::string& parent, const std::string& name, Pages value) const {
    tree.write(parent + kPool + name, fmt::format("{}\n", static_cast<std::uint64_t>(value)));
  }

  LoadedKernel load() {
    auto fake = std::make_unique<FakeKernel>();
    kernel = fake.get();
    LoadedKernel loaded{.kernel = std::move(fake), .probes = {{"all", true}}};
    on_load(loaded);
    return loaded;
  }
};

}  // namespace hugeward
