#include "enforce/guard.hpp"

#include <gmock/gmock.h>

#include "fake_kernel.hpp"
#include "temp_tree.hpp"

namespace hugeward {
namespace {

class Guarding : public testing::Test {
 public:
  static constexpr PageSize kSize{2 << 20};

  // What keeps the guard from being in force, if anything.
  std::string act(Kernel* through) {
    const ConfigProblems problems = guard.act(budget, {.pods = "/pods"}, snapshot, through);
    return problems.empty() ? "" : problems.front().message;
  }

  TempTree tree{{"fs/cgroup/cgroup.controllers", "hugetlb\n"},
                {"fs/cgroup/pods/old/cgroup.procs", ""},
                {"fs/cgroup/pods/idle/cgroup.procs", ""}};
  Cgroupfs cgroupfs{{tree.root()}};
  Enforcement enforcement;
  Guard guard{cgroupfs, enforcement};
  Budget budget;
  Snapshot snapshot{.pools = {{.size = kSize}}};
  FakeKernel kernel;
};

TEST_F(Guarding, TellsTheKernelOfThePodsThatHavePagesOnce) {
  const CgroupId old = cgroupfs.id("/pods/old").value();
  kernel.ledger[0] = {.cgroup = old, .size = kSize, .used = 3};
  EXPECT_EQ(act(&kernel), "");
  EXPECT_EQ(act(&kernel), "");
  EXPECT_EQ(kernel.guarding.told.pods, cgroupfs.id("/pods"));
  EXPECT_THAT(kernel.guarding.pods, testing::ElementsAre(old));
  EXPECT_EQ(kernel.guarding.adoptions, 1);
}

TEST_F(Guarding, IsNotInForceWithoutBpfOrWithARefusedProbe) {
  EXPECT_THAT(act(nullptr), testing::HasSubstr("BPF is unavailable"));
  kernel.why_no_guard = "probe guard-mmap is not attached";
  EXPECT_THAT(act(&kernel), testing::HasSubstr("probe guard-mmap"));
}

TEST_F(Guarding, IsNotInForceUntilEveryWriteAndTheAdoptionHaveWorked) {
  kernel.guarding.write_error = "Cannot allocate memory";
  EXPECT_THAT(act(&kernel), testing::HasSubstr("Cannot allocate memory"));
  kernel.guarding.write_error.clear();
  kernel.guarding.adoption_error = "Too many open files";
  EXPECT_THAT(act(&kernel), testing::HasSubstr("Too many open files"));
  kernel.guarding.adoption_error.clear();
  EXPECT_EQ(act(&kernel), "");
  EXPECT_EQ(kernel.guarding.adoptions, 1);
}

TEST_F(Guarding, NewProbesAreToldEverythingAndTheCountGoesOn) {
  kernel.guarding.refused.count = 5;
  act(&kernel);
  FakeKernel reloaded;
  act(&reloaded);
  reloaded.guarding.refused.count = 2;
  act(&reloaded);
  EXPECT_EQ(reloaded.guarding.adoptions, 1);
  EXPECT_EQ(enforcement.actions[kGuardRefused], 7);
}

}  // namespace
}  // namespace hugeward
