#include "observed_machine.hpp"

namespace hugeward {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;
using testing::Pair;
using testing::SizeIs;

using Observing = ObservedMachine;

Pages used_by(const Snapshot& snapshot, Group group) { return snapshot.pools.at(0).used(group); }

std::map<int, Pages> promised_by_pid(const Snapshot& snapshot) {
  std::map<int, Pages> pages;
  for (const Promise& promise : snapshot.promises.value()) {
    pages[promise.process.pid] += promise.pages;
  }
  return pages;
}

auto has_gap(const std::string& cause) { return Contains(Field(&Gap::cause, HasSubstr(cause))); }

TEST_F(Observing, ASnapshotStaysAsItWasTaken) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  take(job, 0, 3);
  const Snapshot first = snapshot();
  take(job, 0, 5);
  refuse(7, job);
  const Snapshot second = snapshot_after(1s);
  EXPECT_EQ(used_by(second, Group::pods), 5);
  EXPECT_THAT(second.failures, SizeIs(1));
  EXPECT_EQ(used_by(first, Group::pods), 3);
  EXPECT_EQ(first.uses.at(0).total(), 3);
  EXPECT_THAT(first.failures, IsEmpty());
}

TEST_F(Observing, AFailureCountsItsRepeatsAndExpires) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  refuse(7, job);
  snapshot();
  kernel->folds.begin()->second = {now, now + 2s, 9};
  kernel->changes.tallies = true;
  EXPECT_EQ(snapshot_after(3s).failures.at(0).count, 9);
  EXPECT_THAT(snapshot_after(4min).failures, SizeIs(1));
  EXPECT_THAT(snapshot_after(1min).failures, IsEmpty());
}

TEST_F(Observing, ARefusedProbeIsAGapAndWhatItSeesIsNotCovered) {
  on_load = [&](LoadedKernel& loaded) {
    kernel->refused = {Ability::see_refused_faults, Ability::list_mappings};
    loaded.gaps = {{"probe fault", "the verifier refused it"}};
  };
  start();
  const Snapshot seen = snapshot();
  EXPECT_THAT(seen.gaps, has_gap("the verifier refused it"));
  EXPECT_FALSE(seen.coverage.refused_faults);
  EXPECT_TRUE(seen.coverage.refused_promises);
  EXPECT_FALSE(seen.promises.has_value());
}

TEST_F(Observing, WithoutTheHookForFreesTheLedgerIsNotBelieved) {
  const CgroupId job = add_cgroup("/pods/job");
  on_load = [&](LoadedKernel&) { kernel->refused = {Ability::see_pages_freed}; };
  start();
  take(job, 0, 3);
  EXPECT_EQ(used_by(snapshot(), Group::pods), 0);
  EXPECT_LE(observer.value().next_due(), now + 5s);
}

TEST_F(Observing, AListingThatFailsKeepsThePromisesAndIsAGap) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  promise(7, job, 4);
  set_promised(4);
  snapshot();
  promise(8, job, 2);
  set_promised(6);
  kernel->listing_error = "Too many open files";
  const Snapshot failing = snapshot_after(31s);
  EXPECT_THAT(promised_by_pid(failing), ElementsAre(Pair(7, 4)));
  EXPECT_THAT(failing.gaps, ElementsAre(Field(&Gap::source, "the list of mappings"),
                                        Field(&Gap::source, "the list of hugetlbfs files")));
  EXPECT_FALSE(failing.coverage.orphans);
  EXPECT_LE(observer.value().next_due(), now + 1s);

  kernel->listing_error.clear();
  EXPECT_THAT(promised_by_pid(snapshot_after(1s)), ElementsAre(Pair(7, 4), Pair(8, 2)));
  EXPECT_THAT(snapshot_after(30s).gaps, IsEmpty());
}

TEST_F(Observing, PromisesThatWereNeverListedAreUnknownAndNotNone) {
  start();
  promise(7, add_cgroup("/pods/job"), 4);
  set_promised(4);
  kernel->listing_error = "Cannot allocate memory";
  EXPECT_FALSE(snapshot().promises.has_value());
}

TEST_F(Observing, ABusyProcessKeepsItsPromiseLessWhatItHasTouched) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  promise(7, job, 10);
  promise(8, job, 2);
  set_promised(12);
  snapshot();
  kernel->busy = {7};
  take(job, 0, 6);
  set_promised(6);
  EXPECT_THAT(promised_by_pid(snapshot()), ElementsAre(Pair(7, 4), Pair(8, 2)));
  EXPECT_THAT(snapshot_after(10min).gaps, IsEmpty());
}

TEST_F(Observing, ABusyProcessHasTouchedItsPagesAlthoughANewPromiseKeepsTheTotalUp) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  promise(7, job, 10);
  set_promised(10);
  snapshot();
  promise(8, add_cgroup("/pods/other"), 6);
  kernel->busy = {7, 8};
  take(job, 0, 6);
  EXPECT_THAT(promised_by_pid(snapshot()), ElementsAre(Pair(7, 4)));
}

TEST_F(Observing, APageMayBeInTransitForASecondWhileAnotherPromiseIsNotListed) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  promise(7, job, 10);
  take(job, 0, 1);
  set_promised(9);
  EXPECT_EQ(snapshot().find(kSize)->in_transit, 0);
  set_promised(15);
  EXPECT_EQ(snapshot().find(kSize)->in_transit, 1);
  EXPECT_EQ(snapshot_after(1s).find(kSize)->in_transit, 0);
}

TEST_F(Observing, AProcessThatHidesItsPromisesForAMinuteIsAGap) {
  start();
  promise(7, add_cgroup("/pods/job"), 10);
  set_promised(10);
  kernel->busy = {7};
  EXPECT_THAT(snapshot().gaps, IsEmpty());
  EXPECT_THAT(snapshot_after(1min).gaps, has_gap("process 7"));
  kernel->busy.clear();
  const Snapshot freed = snapshot_after(1s);
  EXPECT_THAT(freed.gaps, IsEmpty());
  EXPECT_THAT(promised_by_pid(freed), ElementsAre(Pair(7, 10)));
}

TEST_F(Observing, PromisesStayWhenTheKernelsCountFallsBelowThem) {
  start();
  promise(7, add_cgroup("/pods/job"), 12);
  set_promised(12);
  snapshot();
  set_free(1, 2);
  for (const Pages counted : {0, -2, 12}) {
    set_promised(counted);
    const Snapshot seen = snapshot();
    EXPECT_THAT(promised_by_pid(seen), ElementsAre(Pair(7, 12)));
    EXPECT_EQ(seen.pools.at(0).promised, 12);
  }
}

TEST_F(Observing, SurplusPagesThatAnMmapIsGatheringAreNoSignOfABrokenProbe) {
  start();
  snapshot();
  set_free(0, 12);
  kernel->during_census = [&] { set_free(0, 9); };
  const int censuses = kernel->censuses;
  EXPECT_THAT(snapshot().gaps, IsEmpty());
  EXPECT_GT(kernel->censuses, censuses);
}

TEST_F(Observing, TheLedgerIsMendedInBothDirectionsAtTheNextLook) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  take(job, 0, 3);
  snapshot();
  set_free(0, 16);
  kernel->emptied_by_sweep = {0};
  set_free(1, 11);
  kernel->found_by_census[1] = {job, 0, kSize, 1, 5, 0};
  const Snapshot mended = snapshot();
  EXPECT_EQ(used_by(mended, Group::pods), 5);
  EXPECT_EQ(used_by(mended, Group::unknown), 0);
  EXPECT_THAT(mended.gaps, has_gap("no probe saw"));
}

TEST_F(Observing, PagesThatNoCensusFindsAreLookedForOnlyOnceInAWhile) {
  start();
  set_free(0, 12);
  EXPECT_EQ(used_by(snapshot(), Group::unknown), 4);
  EXPECT_THAT(snapshot_after(10s).gaps, IsEmpty());
  EXPECT_EQ(kernel->censuses, 1);
}

TEST_F(Observing, AFullTableIsAGapForTenMinutes) {
  start();
  kernel->full_tables = {"page counts"};
  EXPECT_THAT(snapshot().gaps, has_gap("full"));
  EXPECT_THAT(snapshot_after(10min).gaps, IsEmpty());
}

TEST_F(Observing, EmptyAccountsOfACrowdedLedgerAreClosed) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  take(job, 0, 3);
  for (AccountId id = 10; id < 2000; ++id) {
    kernel->ledger[id] = {job, 0, kSize, 1, 0, 1};
  }
  const Counters counters = snapshot().counters.value();
  EXPECT_THAT(kernel->ledger, SizeIs(1));
  EXPECT_EQ(counters.allocations.at({kSize, 1, Group::pods}), 1990);
}

TEST_F(Observing, CountersAndFailuresOutliveAReload) {
  const CgroupId job = add_cgroup("/pods/job");
  start();
  take(job, 0, 3);
  refuse(7, job);
  const Counters before = snapshot().counters.value();
  on_load = [&](LoadedKernel&) { kernel->found_by_census[0] = {job, 0, kSize, 0, 3, 0}; };
  observer.value().set_guard(true);
  const Snapshot after = snapshot();
  EXPECT_EQ(after.counters, before);
  EXPECT_EQ(used_by(after, Group::pods), 3);

  refuse(8, job);
  const Snapshot later = snapshot();
  EXPECT_EQ(later.counters.value().failures.at({kSize, Group::pods, Cause::pool_exhausted}), 2);
  ASSERT_THAT(later.failures, SizeIs(2));
  EXPECT_NE(later.failures[0].id, later.failures[1].id);
}

TEST_F(Observing, CgroupsAreWatchedAgainAfterAReload) {
  add_cgroup("/trap", "2097152");
  start();
  ASSERT_THAT(snapshot().cgroups, Contains(Key("/trap")));
  observer.value().set_guard(true);
  ASSERT_THAT(snapshot().cgroups, Contains(Key("/trap")));
  remove_cgroup("/trap");
  EXPECT_THAT(snapshot().cgroups, Not(Contains(Key("/trap"))));
}

TEST_F(Observing, AFailedReloadLeavesNothingOfTheOldProbesAndIsTriedAgain) {
  start();
  promise(7, add_cgroup("/pods/job"), 4);
  set_promised(4);
  ASSERT_THAT(promised_by_pid(snapshot()), SizeIs(1));
  on_load = [](LoadedKernel& loaded) { loaded = {nullptr, "out of memory", {{"all", false}}}; };
  observer.value().set_guard(true);
  const Snapshot failed = snapshot();
  EXPECT_FALSE(failed.promises.has_value());
  EXPECT_FALSE(failed.counters.has_value());
  EXPECT_THAT(failed.uses, IsEmpty());
  EXPECT_THAT(failed.probes, ElementsAre(Pair("all", false)));
  EXPECT_THAT(failed.gaps, has_gap("out of memory"));

  on_load = [](LoadedKernel&) {};
  EXPECT_THAT(snapshot_after(30s).gaps, IsEmpty());
}

TEST_F(Observing, ANewNodeThatCannotBeOpenedAtFirstIsAGapAndIsNotLost) {
  start();
  tree.write("sys/devices/system/node/has_memory", "0-2\n");
  const Snapshot early = snapshot_after(30s);
  EXPECT_THAT(early.gaps, has_gap("node2"));
  EXPECT_EQ(early.pools.at(0).capacity(), 32);
  add_node(2);
  const Snapshot later = snapshot_after(30s);
  EXPECT_THAT(later.gaps, IsEmpty());
  EXPECT_EQ(later.pools.at(0).capacity(), 48);
}

TEST_F(Observing, AFileIsAnOrphanOnlyAfterAMinuteUnused) {
  set_free(0, 14);
  start();
  kernel->files = {{.kind = FileKind::segment,
                    .id = 1,
                    .number = 5,
                    .size = kSize,
                    .used = 2,
                    .orphaned = true}};
  EXPECT_THAT(snapshot().orphans, IsEmpty());
  EXPECT_THAT(snapshot_after(30s).orphans, IsEmpty());
  EXPECT_THAT(snapshot_after(30s).orphans, ElementsAre(Field(&Orphan::name, "SysV segment 5")));
}

}  // namespace
}  // namespace hugeward
