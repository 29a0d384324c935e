#include "budget/plan.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "budget/refusals.hpp"

namespace hugeward {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr PageSize k2Mi{2 << 20};

Machine two_nodes(const std::string& each = "memory=32Gi,hugepages-2Mi=2Gi,hugepages-1Gi=2Gi") {
  Machine machine;
  add_capacity(machine, fmt::format("0:{0};1:{0}", each));
  return machine;
}

// A kubelet with --config, and so with the default eviction threshold.
struct Case {
  std::string system;
  std::string kube;
  std::string nodes;
  std::string policy = "None";
  std::string eviction = "memory.available<100Mi";
  std::vector<std::string> targets{"pods"};

  Settings settings() const {
    const auto map = [](const std::string& text, char separator) {
      SettingMap entries;
      for (const auto& [key, value] : parse_text_map(text, separator)) {
        entries[key] = {value, "test"};
      }
      return entries;
    };
    Settings made{.system = {map(system, '='), {"/system.slice"}},
                  .kube = {map(kube, '=')},
                  .eviction_hard = map(eviction, '<'),
                  .targets = {targets},
                  .memory_manager_policy = {policy}};
    for (const NodeAmount& entry : parse_node_amounts(nodes)) {
      made.reserved_memory.push_back({entry, "test"});
    }
    return made;
  }

  Plan plan(const Machine& machine = two_nodes()) const {
    return plan_for({machine, settings(), settings()});
  }
};

std::string left(const Plan& plan, const std::string& resource) {
  return plan.allocation.total.at(resource).allocatable().to_string();
}

std::vector<std::string> named(const Plan& plan, PlanVerdict verdict = PlanVerdict::refused) {
  std::vector<std::string> names;
  for (const Problem& problem : plan.problems) {
    if (problem.verdict == verdict) {
      names.emplace_back(problem.name);
    }
  }
  return names;
}

constexpr const char* kSwitch = "memory=1Gi,hugepages-2Mi=512Mi";

TEST(Plan, TakesThePoolsOutOfMemory) {
  const Plan plan = Case{}.plan();
  EXPECT_THAT(plan.problems, IsEmpty());
  EXPECT_EQ(left(plan, "hugepages-2Mi"), "4Gi");
  EXPECT_EQ(left(plan, "hugepages-1Gi"), "4Gi");
  EXPECT_EQ(left(plan, "memory"), "57244Mi");
}

TEST(Plan, LimitsThePodsWithoutEvictionOrPools) {
  const Plan plan = Case{.system = kSwitch}.plan();
  EXPECT_EQ(left(plan, "hugepages-2Mi"), "3584Mi");
  EXPECT_EQ(left(plan, "memory"), "56220Mi");
  EXPECT_EQ(plan.allocation.limits.at("pods").at("hugepages-2Mi").value(), 3758096384);
  EXPECT_EQ(plan.allocation.limits.at("pods").at("memory").to_string(), "63Gi");
  const Plan unenforced = Case{.system = kSwitch, .targets = {"none"}}.plan();
  EXPECT_EQ(unenforced.allocation.limits.at("pods").at("memory").to_string(), "64Gi");
}

TEST(Plan, AReleasedKubeletCannotReserveHugepages) {
  const Problems problems = hugepage_key_refusals(Case{.system = kSwitch}.settings());
  ASSERT_EQ(problems.size(), 1);
  EXPECT_THAT(problems[0].message, HasSubstr("cannot reserve hugepages-2Mi"));
}

TEST(Plan, AddsTheTwoReservations) {
  const Plan plan = Case{.system = "hugepages-2Mi=512Mi,hugepages-1Gi=1Gi",
                         .kube = "hugepages-2Mi=256Mi,hugepages-1Gi=1Gi"}
                        .plan();
  EXPECT_EQ(left(plan, "hugepages-2Mi"), "3328Mi");
  EXPECT_EQ(left(plan, "hugepages-1Gi"), "2Gi");
  EXPECT_EQ(left(plan, "memory"), "57244Mi");
}

TEST(Plan, AllowsAllOfCapacityAndNoMore) {
  const Plan all = Case{.system = "hugepages-2Mi=3Gi", .kube = "hugepages-2Mi=1Gi"}.plan();
  EXPECT_THAT(all.problems, IsEmpty());
  EXPECT_EQ(left(all, "hugepages-2Mi"), "0");
  const Plan more = Case{.system = "hugepages-2Mi=3Gi", .kube = "hugepages-2Mi=1026Mi"}.plan();
  ASSERT_EQ(more.problems.size(), 1);
  EXPECT_THAT(named(more), ElementsAre("exceeds_capacity"));
  EXPECT_THAT(more.problems[0].advice, HasSubstr("2Mi less"));
  EXPECT_THAT(
      named(Case{.system = "hugepages-1Gi=1Gi"}.plan(two_nodes("memory=1Gi,hugepages-1Gi=0"))),
      ElementsAre("exceeds_capacity"));
}

TEST(Plan, DoesNotCountPoolsOrPidsAgainstCapacity) {
  const Plan plan = Case{.system = "memory=60Gi,pid=500"}.plan(
      two_nodes("memory=32Gi,hugepages-2Mi=4Gi,pid=100"));
  EXPECT_THAT(plan.problems, IsEmpty());
  EXPECT_EQ(left(plan, "memory"), "0");
  EXPECT_FALSE(plan.allocation.limits.at("pods").contains("pid"));
}

TEST(Plan, RefusesPartsOfAPage) {
  for (const char* reserved : {"hugepages-2Mi=3Mi", "hugepages-1Gi=512Mi"}) {
    const Plan plan = Case{.system = reserved, .kube = reserved}.plan();
    EXPECT_THAT(named(plan), ElementsAre("bad_value", "bad_value"));
    EXPECT_THAT(plan.problems[0].message, HasSubstr("not divisible"));
  }
}

TEST(Plan, ExposesNamesThatReserveNothing) {
  const Plan plan = Case{.system = "hugepages-32Mi=64Mi,hugepages-2048Ki=512Mi"}.plan();
  EXPECT_THAT(named(plan), IsEmpty());
  EXPECT_THAT(named(plan, PlanVerdict::unmet), ElementsAre("size_alias", "no_such_size"));
  EXPECT_EQ(plan.problems[0].advice, "write hugepages-2Mi");
  EXPECT_EQ(left(plan, "hugepages-2Mi"), "4Gi");
}

TEST(StaticPolicy, AcceptsEqualSums) {
  const Plan plan = Case{.system = kSwitch,
                         .nodes = "0:memory=1124Mi,hugepages-2Mi=256Mi;1:hugepages-2Mi=256Mi",
                         .policy = "Static"}
                        .plan();
  EXPECT_THAT(plan.problems, IsEmpty());
  EXPECT_EQ(plan.allocation.nodes.at(1).at("hugepages-2Mi").allocatable().to_string(), "1792Mi");
  EXPECT_EQ(plan.allocation.nodes.at(0).at("memory").allocatable().to_string(), "27548Mi");
}

TEST(StaticPolicy, SaysByHowMuchASumIsOff) {
  const auto advice = [](const char* system, const char* nodes) {
    const Plan plan = Case{.system = system, .nodes = nodes, .policy = "Static"}.plan();
    EXPECT_THAT(named(plan), ElementsAre("static_mismatch")) << nodes;
    return plan.problems.at(0).advice;
  };
  EXPECT_THAT(advice(kSwitch, "0:memory=1Gi,hugepages-2Mi=512Mi"), HasSubstr("add 100Mi"));
  EXPECT_THAT(advice(kSwitch, "0:memory=1124Mi"), HasSubstr("add 512Mi"));
  EXPECT_THAT(advice("", "0:memory=101Mi"), HasSubstr("take 1Mi"));
  EXPECT_THAT(advice("", "0:memory=100Mi,hugepages-2Mi=512Mi"), HasSubstr("remove hugepages-2Mi"));
}

TEST(StaticPolicy, AloneStopsNodesFromImplyingTheTotal) {
  Case one{.nodes = "0:memory=100Mi,hugepages-2Mi=512Mi"};
  EXPECT_FALSE(one.plan().has(PlanVerdict::trap));
  EXPECT_EQ(left(one.plan(), "hugepages-2Mi"), "3584Mi");
  one.policy = "Static";
  EXPECT_EQ(left(one.plan(), "hugepages-2Mi"), "4Gi");
}

TEST(StaticPolicy, GoesByTheSpelling) {
  Case one{.system = "memory=1436Mi", .nodes = "0:memory=1.5Gi", .policy = "Static"};
  EXPECT_THAT(named(one.plan()), ElementsAre("static_spelling"));
  EXPECT_EQ(one.plan().problems[0].advice, "write it as 1536Mi");
  one.nodes = "0:memory=1536Mi";
  EXPECT_THAT(one.plan().problems, IsEmpty());
}

TEST(StaticPolicy, AcceptsANodeReservedPastItsPool) {
  const Plan plan = Case{.system = "hugepages-2Mi=3Gi",
                         .nodes = "0:memory=100Mi,hugepages-2Mi=3Gi",
                         .policy = "Static"}
                        .plan();
  EXPECT_THAT(named(plan), IsEmpty());
  EXPECT_THAT(named(plan, PlanVerdict::unmet), ElementsAre("exceeds_node"));
}

TEST(StaticPolicy, NeedsNodesThatExistAndSomeMemory) {
  const Plan absent = Case{.nodes = "2:memory=100Mi", .policy = "Static"}.plan();
  EXPECT_THAT(named(absent), ElementsAre("no_such_node"));
  EXPECT_EQ(absent.problems.size(), 1);
  EXPECT_FALSE(Case{.nodes = "2:memory=100Mi"}.plan().has(PlanVerdict::trap));
  EXPECT_THAT(named(Case{.policy = "Static", .eviction = ""}.plan()),
              ElementsAre("static_needs_memory"));
}

TEST(StaticPolicy, CountsAPercentageToTheByte) {
  Case one{.nodes = "0:memory=3435973888", .policy = "Static", .eviction = "memory.available<5%"};
  EXPECT_THAT(one.plan().problems, IsEmpty());
  one.nodes = "0:memory=3435973836";
  EXPECT_THAT(named(one.plan()), ElementsAre("static_mismatch"));
}

TEST(Plan, RefusesBadTargetsAndEntries) {
  using Targets = std::vector<std::string>;
  for (const Targets& targets :
       {Targets{"pod"}, Targets{"pods", "pods"}, Targets{"none", "pods"}, Targets{"kube-reserved"},
        Targets{"system-reserved", "system-reserved-compressible"}}) {
    EXPECT_TRUE((Case{.system = "cpu=1", .kube = "cpu=1", .targets = targets}.plan().has(
        PlanVerdict::refused)));
  }
  EXPECT_THAT(named(Case{.targets = {"system-reserved"}}.plan()), ElementsAre("conflict"));
  EXPECT_THAT(named(Case{.nodes = "0:memory=0"}.plan()), ElementsAre("bad_value"));
  EXPECT_THAT(named(Case{.nodes = "0:memory=1;0:memory=1"}.plan()), ElementsAre("bad_value"));
  EXPECT_THAT(named(Case{.policy = "none"}.plan()), ElementsAre("bad_value"));
}

TEST(Plan, ReservedCpusMustBeOnline) {
  const Settings settings{.reserved_cpus = {"0,7"}};
  EXPECT_THAT(kubelet_refusals(settings, {}), IsEmpty());
  EXPECT_THAT(kubelet_refusals(settings, {.cpus = {0, 1}}).at(0).message, HasSubstr("only 0-1"));
}

TEST(Plan, AnEnforcedCgroupGetsZeroOfEachSizeNotNamed) {
  const Plan named_one = Case{.system = kSwitch, .targets = {"system-reserved"}}.plan();
  EXPECT_EQ(named_one.allocation.limits.at("system"),
            (Resources{{"hugepages-1Gi", Quantity()},
                       {"hugepages-2Mi", Quantity::parse("512Mi")},
                       {"memory", Quantity::parse("1Gi")}}));
  EXPECT_THAT(named(named_one, PlanVerdict::warning), ElementsAre("zero_limit"));
  EXPECT_FALSE(named_one.has(PlanVerdict::trap));
  const Plan compressible =
      Case{.system = kSwitch, .targets = {"system-reserved-compressible"}}.plan();
  EXPECT_THAT(named(compressible, PlanVerdict::trap), ElementsAre("zero_limit"));
}

TEST(Budget, OwnReservationsAreNotHeldToTheStaticPolicy) {
  const Settings kubelet = Case{.nodes = "0:memory=100Mi", .policy = "Static"}.settings();
  const Settings own =
      Case{.nodes = "0:memory=100Mi;1:hugepages-2Mi=64Mi", .policy = "Static"}.settings();
  const Budget budget = budget_of(plan_for({two_nodes(), kubelet, own}), own);
  EXPECT_THAT(budget.problems, IsEmpty());
  EXPECT_EQ(budget.of(k2Mi), (Reservation{.total = 32, .by_node = {{1, 32}}}));
}

TEST(Budget, KeepsAReservationThatThePoolCannotMeetYet) {
  const Settings own = Case{.system = "hugepages-2Mi=64Mi"}.settings();
  const Budget budget =
      budget_of(plan_for({two_nodes("memory=1Gi,hugepages-2Mi=0"), {}, own}), own);
  EXPECT_EQ(budget.of(k2Mi).total, 32);
  ASSERT_EQ(budget.problems.size(), 1);
  EXPECT_THAT(budget.problems[0].message, HasSubstr("exceeds the capacity of 0"));
}

TEST(Budget, NodesCannotReserveMoreThanTheTotal) {
  const Plan plan = Case{.system = "hugepages-2Mi=2Mi", .nodes = "0:hugepages-2Mi=4Mi"}.plan();
  EXPECT_THAT(named(plan, PlanVerdict::unmet), ElementsAre("nodes_exceed_total"));
}

TEST(Plan, AgreesWithPlainArithmeticOnRandomMachines) {
  std::mt19937 random(6252);  // NOLINT(cert-msc*): a failure must repeat
  const auto below = [&](Pages bound) { return static_cast<Pages>(random() % bound); };
  for (int round = 0; round < 500; ++round) {
    Machine machine;
    Case one{.nodes = "0:memory=100Mi", .policy = "Static"};
    Pages capacity = 0;
    Pages reserved = 0;
    Pages left_on_nodes = 0;
    bool fits_nodes = true;
    for (Pages node = 0, last = below(8); node <= last; node += 1 + below(2)) {
      const Pages pool = below(64);
      const Pages part = 1 + below(40);
      add_capacity(machine, fmt::format("{}:memory=1Gi,hugepages-2Mi={}Mi", node, 2 * pool));
      one.nodes += fmt::format(";{}:hugepages-2Mi={}Ki", node, 2048 * part);
      capacity += pool;
      reserved += part;
      left_on_nodes += std::max<Pages>(pool - part, 0);
      fits_nodes = fits_nodes && part <= pool;
    }
    const Pages system = below(reserved + 1);
    one.system = fmt::format("hugepages-2Mi={}", k2Mi.bytes_of(system));
    one.kube = fmt::format("hugepages-2Mi={}Mi", 2 * (reserved - system));
    SCOPED_TRACE(one.nodes);

    const Plan plan = one.plan(machine);
    const Quantity total = plan.allocation.total.at("hugepages-2Mi").allocatable();
    ASSERT_EQ(total.value(), k2Mi.bytes_of(allocatable(capacity, reserved)));
    ASSERT_EQ(plan.allocation.limits.at("pods").at("hugepages-2Mi"), total);
    ASSERT_EQ(plan.has(PlanVerdict::refused), reserved > capacity);
    ASSERT_EQ(plan.problems.empty(), fits_nodes);
    Quantity sum;
    for (const auto& [node, shares] : plan.allocation.nodes) {
      sum = sum + shares.at("hugepages-2Mi").allocatable();
    }
    ASSERT_EQ(sum.value(), k2Mi.bytes_of(left_on_nodes));
    ASSERT_EQ(budget_of(plan, one.settings()).of(k2Mi).system, system);

    one.kube = fmt::format("hugepages-2Mi={}Mi", 2 * (reserved - system + 1));
    ASSERT_EQ(one.plan(machine).problems.at(0).name, "static_mismatch");
  }
}

}  // namespace
}  // namespace hugeward
