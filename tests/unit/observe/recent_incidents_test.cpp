#include "observe/recent_incidents.hpp"

#include <csignal>

#include "model/verdict.hpp"
#include "observed_machine.hpp"

namespace hugeward {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Following : public ObservedMachine {
 public:
  void refuse_running(int pid, CgroupId cgroup) const {
    kernel->mappings[pid] = {};
    refuse(pid, cgroup);
  }

  void end(int pid, int signal) const {
    kernel->mappings.erase(pid);
    kernel->events.emplace_back(ExitEvent{pid, {now, signal}});
  }

  std::vector<Verdict> verdicts_after(Clock::duration pause) {
    std::vector<Verdict> verdicts;
    for (const Failure& failure : snapshot_after(pause).failures) {
      verdicts.push_back(verdict_of(failure, now));
    }
    return verdicts;
  }
};

TEST_F(Following, ADeathInTheSameBatchStandsForFifteenMinutesAndItsCountForAnHour) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  refuse(7, job);
  end(7, SIGBUS);
  EXPECT_THAT(verdicts_after(0s), ElementsAre(Verdict::fatal));
  remove_cgroup("/pods/job");
  EXPECT_THAT(verdicts_after(15min), ElementsAre(Verdict::fatal));
  EXPECT_THAT(verdicts_after(1s), IsEmpty());
  EXPECT_EQ(snapshot_after(44min).refusal_counts.at(0).count, 1);
  EXPECT_THAT(snapshot_after(1min).refusal_counts, IsEmpty());
}

TEST_F(Following, FallingBackWakesTheAgentAndStandsUntilItHasPages) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  refuse_running(7, job);
  snapshot();
  EXPECT_EQ(observer.value().next_due(), now + 10s);
  EXPECT_THAT(verdicts_after(10s), ElementsAre(Verdict::fell_back));
  EXPECT_GT(observer.value().next_due(), now + 10s);
  EXPECT_THAT(verdicts_after(100h), ElementsAre(Verdict::fell_back));
  take(job, 0, 1);
  EXPECT_THAT(verdicts_after(1s), IsEmpty());
}

TEST_F(Following, AProbeStaysHarmlessWhenItsPagesAreGivenBack) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  refuse_running(7, job);
  take(job, 0, 4);
  EXPECT_THAT(verdicts_after(10s), ElementsAre(Verdict::harmless));
  take(job, 0, 0);
  EXPECT_THAT(verdicts_after(1s), ElementsAre(Verdict::harmless));
}

TEST_F(Following, AProcessWhoseExitWasLostDoesNotRunOnForEver) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  refuse_running(7, job);
  EXPECT_THAT(verdicts_after(10s), ElementsAre(Verdict::fell_back));
  kernel->mappings.erase(7);
  ++kernel->lost;
  EXPECT_THAT(verdicts_after(1s), ElementsAre(Verdict::undecided));
  end(7, SIGABRT);
  EXPECT_THAT(verdicts_after(1s), ElementsAre(Verdict::fatal));
}

TEST_F(Following, ASpillIsAProbeIfItsWorkloadSoonGivesTheNodeBack) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  for (const auto& [pause, left] : {std::pair{30s, 0}, {31s, 1}}) {
    take(job, 0, 16);
    const Spill spill{{.first = now, .last = now, .size = kSize}, 0, 1};
    kernel->events.emplace_back(SpillEvent{spill, job});
    EXPECT_THAT(snapshot().spills, SizeIs(1));
    take(job, 0, 4);
    EXPECT_THAT(snapshot_after(pause).spills, SizeIs(left));
  }
}

TEST_F(Following, NoFloodPushesOutAnothersDeath) {
  const CgroupId victim = add_cgroup("/pods/victim");
  std::vector<CgroupId> flooders{add_cgroup("/pods/flood"), victim};
  for (int unit = 0; unit < 1100; ++unit) {
    flooders.push_back(add_cgroup(fmt::format("/user.slice/user-1000.slice/{}.scope", unit)));
  }
  start();
  refuse(1, victim);
  end(1, SIGBUS);
  snapshot();
  for (int pid = 2; pid < 4402; pid += 4) {
    now += 1ms;
    refuse(pid, flooders.at(0));
    end(pid, SIGBUS);
    refuse_running(pid + 1, flooders.at(1));
    refuse(pid + 2, flooders.at(2 + pid / 4));
    end(pid + 2, SIGBUS);
  }
  const Snapshot after = snapshot();
  EXPECT_THAT(after.failures, SizeIs(RecentIncidents::kMostIncidents));
  EXPECT_EQ(after.failures.at(0).process.pid, 1);
  EXPECT_EQ(after.refusal_counts.at(0).count, 1101);
}

TEST_F(Following, AStormKeepsADeathOfEachWorkloadWithinTheBounds) {
  std::vector<CgroupId> workloads;
  workloads.reserve(1000);
  for (int pod = 0; pod < 1000; ++pod) {
    workloads.push_back(add_cgroup(fmt::format("/pods/{}", pod)));
  }
  start();
  Snapshot last;
  for (int pid = 0; pid < 10'000; ++pid) {
    refuse(pid, workloads.at(pid / 10));
    end(pid, SIGBUS);
    if (pid % 1000 == 999) {
      last = snapshot_after(1s);
      ASSERT_LE(last.failures.size(), RecentIncidents::kMostIncidents);
      ASSERT_LE(last.refusal_counts.size(), RefusalCounter::kMostCounts);
    }
  }
  std::set<std::string> named;
  for (const Failure& failure : last.failures) {
    named.insert(failure.cgroup);
  }
  EXPECT_THAT(named, SizeIs(1000));
}

}  // namespace
}  // namespace hugeward
