#include "enforce/release.hpp"
#include "rig.hpp"

namespace hugeward {
namespace {

struct EnforcedLimits : EnforcerRig {
  const EnforceOptions limits{.parts = {Part::limits}};

  // The file as release 0.1.0 leaves it after it has lowered limits of 120 and none to 96 pages.
  std::string released_notes(std::string_view boot = kBoot) const {
    return fmt::format(
        "hugeward limits 1\nboot {0}\n"
        "{1} 2097152 max 9223372036854775807 96 96 /kubepods\n"
        "{1} 2097152 rsvd.max 120 96 96 /kubepods\n",
        boot, Cgroupfs(paths()).id("/kubepods").value_or(0));
  }

  void leave_behind(const std::string& notes) const {
    write_pods("rsvd.max", 96);
    write_pods("max", 96);
    tree.write("run/limits", notes);
  }
};

TEST_F(EnforcedLimits, AreSetNotedAndUndone) {
  write_pods("rsvd.max", 120);
  start(limits);
  Enforcement done = act();
  EXPECT_EQ(pods_limits(), "96 96");
  EXPECT_TRUE(done.in_force[Part::limits]);
  EXPECT_EQ(done.actions[kLimitSet], 2);
  EXPECT_EQ(runtime_file("limits"), released_notes());
  enforcer.reset();
  EXPECT_EQ(pods_limits(), "120 max");
  EXPECT_FALSE(runtime_file("limits"));
}

TEST_F(EnforcedLimits, ArePutBackWithoutASnapshot) {
  start(limits);
  act();
  write_pods("rsvd.max", std::nullopt);
  take_events();
  EXPECT_EQ(pods_limits(), "96 96");
  EXPECT_EQ(act_when_due().actions[kLimitPutBack], 1);
}

TEST_F(EnforcedLimits, FollowACgroupThatIsOverThemDown) {
  write_pods("rsvd.current", 110);
  start(limits);
  scene.enforcement = act();
  EXPECT_EQ(pods_limits(), "110 110");
  EXPECT_FALSE(scene.enforcement.in_force[Part::limits]);
  EXPECT_THAT(scene.message("enforcement_failed"), HasSubstr("/kubepods is over its limit"));
  write_pods("rsvd.current", 90);
  EXPECT_THAT(act_when_due().problems, IsEmpty());
  EXPECT_EQ(pods_limits(), "96 96");
}

TEST_F(EnforcedLimits, FollowThePoolByTheLastValidSettings) {
  start(limits);
  act();
  scene.budget = {.problems = {{"bad", ""}}};
  scene.node(1).capacity = 48;
  EXPECT_TRUE(act().in_force[Part::limits]);
  EXPECT_EQ(pods_limits(), "80 80");
}

TEST_F(EnforcedLimits, AreNotSetBeforeAnySettingsWereValid) {
  scene.budget.complete = false;
  start(limits);
  EXPECT_THAT(act().problems.at(0).message, HasSubstr("nothing is enforced"));
  EXPECT_EQ(pods_limits(), "max max");
}

TEST_F(EnforcedLimits, KeepTheirStateAcrossReloads) {
  write_pods("rsvd.max", 120);
  start(limits);
  act();
  enforcer->set_options({.parts = {Part::limits}, .strict_limits = true});
  EXPECT_EQ(pods_limits(), "96 96");
  EXPECT_EQ(act().actions[kLimitSet], 2);

  enforcer->set_options({.parts = {Part::limits}, .dry_run = true});
  act();
  EXPECT_EQ(act().actions[kLimitSet], 2);
  EXPECT_EQ(pods_limits(), "120 max");

  enforcer->set_options(limits);
  act();
  write_pods("max", std::nullopt);
  take_events();
  EXPECT_EQ(pods_limits(), "96 96");

  enforcer->set_options({});
  EXPECT_THAT(act().in_force, IsEmpty());
  EXPECT_EQ(pods_limits(), "120 max");
}

TEST_F(EnforcedLimits, LeaveNoProblemOnceTheyAreOffOrADryRun) {
  scene.layout.pods = "/missing";
  for (const EnforceOptions& next : {EnforceOptions{}, EnforceOptions{{Part::limits}, true}}) {
    start(limits);
    EXPECT_THAT(act().problems, Not(IsEmpty()));
    enforcer->set_options(next);
    EXPECT_THAT(act().problems, IsEmpty());
  }
}

TEST_F(EnforcedLimits, WantToActOnlyOnASnapshotThatDiffers) {
  start(limits);
  act();
  scene.time += std::chrono::seconds(1);
  EXPECT_FALSE(enforcer->has_news(scene));
  scene.promise(kJob, 4);
  EXPECT_TRUE(enforcer->has_news(scene));
  act();
  scene.promises->front().placement.allowed = {0};
  EXPECT_TRUE(enforcer->has_news(scene));
  enforcer->set_options({});
  EXPECT_FALSE(enforcer->has_news(scene));
}

TEST_F(EnforcedLimits, OfTheReleaseAreTakenOver) {
  leave_behind(released_notes());
  scene.reserve({{0, 16}});
  start(limits);
  act();
  EXPECT_EQ(pods_limits(), "112 112");
  EXPECT_THROW(release_limits(paths(), tree.path("run")), AnotherEnforcer);
}

TEST_F(EnforcedLimits, OfTheReleaseAreUndone) {
  leave_behind(released_notes());
  EXPECT_EQ(release_limits(paths(), tree.path("run")), 2);
  EXPECT_EQ(pods_limits(), "120 max");
}

TEST_F(EnforcedLimits, OfAnotherBootAreNotOurs) {
  leave_behind(released_notes("another"));
  EXPECT_EQ(release_limits(paths(), tree.path("run")), 0);
  EXPECT_EQ(pods_limits(), "96 96");
}

TEST_F(EnforcedLimits, OfALaterFormatAreLeftAlone) {
  const std::string notes = fmt::format("hugeward limits 2\nboot {}\n", kBoot);
  leave_behind(notes);
  scene.reserve({{0, 48}});
  start(limits);
  EXPECT_THAT(act().problems.at(0).message, HasSubstr("later release"));
  enforcer.reset();
  EXPECT_EQ(pods_limits(), "96 96");
  EXPECT_EQ(runtime_file("limits"), notes);
}

}  // namespace
}  // namespace hugeward
