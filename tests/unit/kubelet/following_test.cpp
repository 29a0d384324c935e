#include <gmock/gmock.h>
#include <sys/inotify.h>

#include "fake_host.hpp"
#include "kubelet/follower.hpp"
#include "kubelet/reservation_source.hpp"

namespace hugeward {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr PageSize k2Mi{2 << 20};
constexpr std::chrono::seconds kPatience{30};

// An event loop that remembers whether it was told of a change.
struct ChangeLoop : EventLoop {
  bool changed = false;
  Handler on_change = [this] { changed = true; };

  bool wakes(Clock::duration patience) {
    for (const Instant end = Clock::now() + patience; !changed;) {
      if (!run_once(end - Clock::now()) && Clock::now() >= end) {
        break;
      }
    }
    while (run_once({})) {
    }
    return std::exchange(changed, false);
  }
};

class Following : public testing::Test {
 protected:
  Following() {
    host_.write("k.yaml", config_of("systemReserved: {memory: 1Gi}"));
    host_.start(7, "kubelet", {"--config=/k.yaml"});
    follower_.update();
  }

  const FakeHost& host() const { return host_; }
  ChangeLoop& loop() { return loop_; }
  Follower& follower() { return follower_; }
  const KubeletView& view() const { return follower_.view(); }

  std::string memory() const {
    return amount_of(amounts_of(view().reading.settings.value_or(Settings{}).system.amounts),
                     "memory")
        .to_string();
  }

  // Updates only when woken.
  bool comes_true(const std::function<bool()>& condition) {
    while (!condition() && loop_.wakes(kPatience)) {
      follower_.update();
    }
    return condition();
  }

 private:
  FakeHost host_;
  ChangeLoop loop_;
  Follower follower_{host_.paths(), {}, &loop_, loop_.on_change, std::chrono::milliseconds(20)};
};

TEST_F(Following, IsQuietWhileNothingChanges) {
  follower().resync();
  EXPECT_FALSE(loop().wakes({}));
  EXPECT_FALSE(follower().update());
}

TEST_F(Following, SeesEditsAndReplacements) {
  host().write("k.yaml", config_of("systemReserved: {memory: 2Gi}"));
  EXPECT_TRUE(comes_true([&] { return memory() == "2Gi"; }));
  host().write("new", config_of("systemReserved: {memory: 3Gi}"));
  std::filesystem::rename(host().path("new"), host().path("k.yaml"));
  EXPECT_TRUE(comes_true([&] { return memory() == "3Gi"; }));
}

TEST_F(Following, WaitsForAWriterToFinish) {
  std::ofstream file(host().path("k.yaml"));
  file << config_of("systemReserved: {memory:") << std::flush;
  EXPECT_TRUE(comes_true([&] { return view().half_written; }));
  EXPECT_FALSE(view().reading.refusal);
  EXPECT_EQ(memory(), "1Gi");
  file << " 2Gi}";
  file.close();
  EXPECT_TRUE(comes_true([&] { return memory() == "2Gi"; }));
}

TEST_F(Following, KeepsTheLastGoodSettings) {
  host().write("k.yaml", "[");
  EXPECT_TRUE(comes_true([&] { return view().reading.refusal.has_value(); }));
  EXPECT_EQ(memory(), "1Gi");
  host().remove("k.yaml");
  EXPECT_TRUE(comes_true([&] { return view().reading.unreadable.has_value(); }));
  EXPECT_EQ(memory(), "1Gi");
}

TEST_F(Following, FollowsARestartAndARemoval) {
  host().remove("proc/7");
  host().start(8, "kubelet", {"--config=/k.yaml", "--system-reserved=memory=2Gi"});
  host().write("var/lib/kubelet/device-plugins/kubelet.sock", "");
  EXPECT_TRUE(comes_true([&] { return memory() == "2Gi"; }));
  EXPECT_EQ(view().starts, 2);
  host().remove("proc/8");
  host().remove("k.yaml");
  EXPECT_TRUE(comes_true([&] { return view().reading.source.empty(); }));
  EXPECT_FALSE(view().reading.unreadable);
}

TEST_F(Following, DoubtsHugepageKeysThatCameAfterTheStart) {
  host().write("k.yaml", config_of("systemReserved: {hugepages-2Mi: 2Mi}"));
  EXPECT_TRUE(comes_true([&] { return view().hugepage_keys_unproven; }));
}

TEST_F(Following, SeesTheCheckpointComeAndGoBad) {
  host().write("var/lib/kubelet/memory_manager_state", sample("memory_manager_state"));
  EXPECT_TRUE(comes_true([&] { return view().checkpoint.has_value(); }));
  host().write("var/lib/kubelet/memory_manager_state", "{");
  ASSERT_TRUE(loop().wakes(kPatience));
  follower().update();
  EXPECT_FALSE(view().checkpoint_corrupt);
  EXPECT_TRUE(comes_true([&] { return view().checkpoint_corrupt.has_value(); }));
}

// To read a command line is to wait for the process's mmap lock.
TEST(ProcessFinder, ReadsNoWorkloadsCommandLine) {
  const FakeHost host;
  host.start(5, "qemu", {});
  host.start(6, "kubelet", {});
  host.write("proc/6/cgroup", "0::/kubepods/pod1\n");
  host.start(7, "kubelet", {});
  host.write("proc/7/status", "Uid:\t54321\nNSpid:\t7\n");
  host.start(8, "kubelet", {});
  EventLoop loop;
  std::map<int, int> pids;
  std::vector<int> opened;
  Inotify inotify(loop, [&](const std::vector<FileEvent>& events) {
    for (const FileEvent& event : events) {
      opened.push_back(pids.at(event.id));
    }
  });
  for (const int pid : {5, 6, 7, 8}) {
    pids[inotify.add(host.path(fmt::format("proc/{}/cmdline", pid)), IN_OPEN).value_or(0)] = pid;
  }
  EXPECT_TRUE(ProcessFinder(host.path("proc")).search_all());
  while (loop.run_once({})) {
  }
  EXPECT_THAT(opened, testing::ElementsAre(8));
}

Snapshot filled(ReservationSource& source, Pages capacity = 64) {
  Snapshot snapshot;
  snapshot.nodes = {{.node = 0, .total = Bytes{1} << 30}};
  snapshot.pools = {{.size = k2Mi, .nodes = {{.node = 0, .capacity = capacity}}}};
  source.fill(snapshot);
  return snapshot;
}

TEST(ReservationSource, LaysItsOwnOverAHealthyStaticKubelet) {
  const FakeHost host;
  host.write("k.yaml", config_of("memoryManagerPolicy: Static\nsystemReservedCgroup: /system\n"
                                 "reservedMemory: [{numaNode: 0, limits: {memory: 100Mi}}]"));
  host.write("var/lib/kubelet/memory_manager_state", sample("memory_manager_state"));
  host.write("sys/fs/cgroup/kubepods.slice/cgroup.procs", "");
  host.start(7, "kubelet", {"--config=/k.yaml"});
  ReservationSource source(host.paths(),
                           {.system_reserved = {{"hugepages-2Mi", "32Mi"}},
                            .reserved_memory = parse_node_amounts("0:hugepages-2Mi=8Mi")});
  const Snapshot snapshot = filled(source);
  EXPECT_EQ(snapshot.budget, (Budget{.reservations = {{k2Mi, {16, 0, 16, {{0, 4}}}}}}));
  EXPECT_EQ(snapshot.layout, (CgroupLayout{"/kubepods.slice", "/system.slice", ""}));
  EXPECT_EQ(snapshot.kubelet, (KubeletState{{{0, k2Mi, 64, 0, 8, 56}}, {}, {{k2Mi, 64}}}));
  EXPECT_THAT(snapshot.gaps, IsEmpty());

  const Snapshot emptied = filled(source, 0);
  EXPECT_EQ(emptied.budget.problems.size(), 2);
  EXPECT_EQ(emptied.kubelet.value_or(KubeletState{}).checkpoint_problems.size(), 1);
  source.set_options({.no_kubelet = true});
  EXPECT_EQ(filled(source, 0).budget, Budget{});
  EXPECT_FALSE(filled(source).kubelet);
}

TEST(ReservationSource, NoticesKubepodsAppearing) {
  const FakeHost host;
  ChangeLoop loop;
  ReservationSource source(host.paths(), {}, &loop, loop.on_change);
  EXPECT_EQ(filled(source).layout.pods, "");
  EXPECT_FALSE(loop.wakes({}));
  host.write("sys/fs/cgroup/kubepods/cgroup.procs", "");
  EXPECT_TRUE(loop.wakes(kPatience));
  EXPECT_EQ(filled(source).layout.pods, "/kubepods");
  EXPECT_EQ(source.workload_of("/kubepods/pod1").group, Group::pods);
  EXPECT_FALSE(loop.wakes({}));
}

TEST(ReservationSource, PodsStayWhereTheyAreUntilTheKubeletMovesThem) {
  const FakeHost host;
  host.write("k.yaml", config_of(""));
  host.write("sys/fs/cgroup/kubepods/cgroup.procs", "");
  ChangeLoop loop;
  ReservationSource source(host.paths(), {.kubelet_config = host.path("k.yaml")}, &loop,
                           loop.on_change);
  EXPECT_EQ(filled(source).layout.pods, "/kubepods");
  host.write("k.yaml", config_of("cgroupRoot: /kube\nsystemReservedCgroup: /a"));
  while (filled(source).layout.system.empty() && loop.wakes(kPatience)) {
  }
  EXPECT_EQ(filled(source).layout.system, "/a");
  EXPECT_EQ(filled(source).layout.pods, "/kubepods");
  host.write("sys/fs/cgroup/kube/kubepods/cgroup.procs", "");
  EXPECT_EQ(filled(source).layout.pods, "/kube/kubepods");
}

TEST(ReservationSource, JudgesNoFileThatIsStillBeingWritten) {
  const FakeHost host;
  std::ofstream file(host.path("k.yaml"));
  file << config_of("memoryManagerPolicy: Static\nsystemReservedCgroup: /a") << std::flush;
  ReservationSource source(host.paths(), {.kubelet_config = host.path("k.yaml")});
  EXPECT_EQ(filled(source).layout.system, "/a");
  EXPECT_THAT(filled(source).budget.problems, IsEmpty());
}

TEST(ReservationSource, BadFilesAreProblemsOrGaps) {
  const FakeHost host;
  host.write("bad.yaml", config_of("kubeReserved: 1"));
  ReservationSource source(host.paths(), {.kubelet_config = host.path("bad.yaml")});
  EXPECT_THAT(filled(source).budget.problems.at(0).message, HasSubstr("bad.yaml: kubeReserved"));
  EXPECT_THAT(filled(source).gaps, IsEmpty());
  source.set_options({.kubelet_config = "/missing.yaml"});
  EXPECT_THAT(filled(source).gaps.at(0).cause, HasSubstr("/missing.yaml"));
  EXPECT_EQ(filled(source).budget, (Budget{.complete = false}));
}

}  // namespace
}  // namespace hugeward
