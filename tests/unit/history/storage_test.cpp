#include <gmock/gmock.h>
#include <sys/resource.h>

#include <thread>

#include "history/history.hpp"
#include "history/history_writer.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "report/json/json.hpp"
#include "sample_snapshot.hpp"
#include "temp_tree.hpp"

namespace hugeward {
namespace {

using testing::HasSubstr;

bool comes_true(const std::function<bool()>& condition) {
  const Instant deadline = Clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (Clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

// What the agent does with its history.
struct AgentRun {
  explicit AgentRun(const TempTree& tree) : writer(tree.root()) {}

  void fail(const std::vector<Workload>& workloads, const std::vector<Finding>& findings = {}) {
    if (auto stored = writer.take_stored()) {
      history.restore(std::move(*stored));
    }
    Snapshot snapshot = sample::machine();
    for (const Workload& workload : workloads) {
      snapshot.failures.push_back(sample::sigbus(++last_id, workload, snapshot.time));
    }
    history.record(snapshot, findings);
    writer.save(history.take_changes());
  }

  History history;
  HistoryWriter writer;
  std::uint64_t last_id = 0;
};

std::size_t failures_in(const TempTree& tree) {
  return stored_history(tree.root()).value_or(HistoryReport{}).failures.size();
}

TEST(Storage, ALaterRunHasWhatAnEarlierOneSaw) {
  const TempTree tree;
  HistoryReport first;
  {
    AgentRun run(tree);
    run.fail({sample::pod(sample::kHostileName)}, {{finding_kind("pool_short")}});
    first = run.history.report();
  }
  AgentRun run(tree);
  run.fail({sample::pod("job")});
  const HistoryReport second = run.history.report();
  ASSERT_EQ(second.failures.size(), 2);
  EXPECT_EQ(serialize({.incident = second.failures[0]}),
            serialize({.incident = first.failures[0]}));
  EXPECT_EQ(second.failures[0].workload.pod, printable(sample::kHostileName));
  EXPECT_TRUE(second.findings.at(0).interrupted);
  EXPECT_EQ(second.runs.size(), 2);
  EXPECT_FALSE(second.damage);
}

TEST(Storage, AFileThatIsCutAnywhereLosesOnlyItsLastEntry) {
  const TempTree tree;
  AgentRun(tree).fail({sample::pod("a"), sample::pod("b")});
  const std::string text = read_file(tree.path("history")).value();
  for (std::size_t length = text.find('\n') + 1; length < text.size(); length += 7) {
    const std::string start = text.substr(0, length);
    tree.write("history", start);
    const StoredHistory stored = read_history(tree.root());
    EXPECT_EQ(std::ssize(stored.entries), std::ranges::count(start, '\n') - 1);
    EXPECT_EQ(stored.damage, "");
  }
}

TEST(Storage, ADamagedFileIsSetAsideAndItsReadableEntriesAreKept) {
  for (const char* damage : {"\xff\xfe\n", "{}\n", "[1]\n", "{\"key\":1,\"incident\":{}}\n",
                             "{\"key\":1,\"run\":{\"time\":\"9999-01-01T00:00:00.000Z\"}}\n"}) {
    const TempTree tree;
    AgentRun(tree).fail({sample::pod("a")});
    std::string text = read_file(tree.path("history")).value();
    text.insert(text.find('\n') + 1, damage);
    tree.write("history", text);
    {
      AgentRun run(tree);
      run.fail({sample::pod("b")});
      EXPECT_THAT(run.history.report().damage.value_or(""), HasSubstr("history.damaged")) << damage;
    }
    EXPECT_EQ(read_file(tree.path("history.damaged")), text);
    EXPECT_EQ(failures_in(tree), 2);
    EXPECT_EQ(read_history(tree.root()).damage, "");
  }
}

TEST(Storage, AFileOfALaterReleaseIsLeftAsItIs) {
  const std::string later = "hugeward history 2\nanything";
  const TempTree tree{{"history", later}};
  {
    AgentRun run(tree);
    run.fail({sample::pod("a")});
    EXPECT_THAT(run.writer.problem(), HasSubstr("later release"));
  }
  EXPECT_EQ(read_file(tree.path("history")), later);
  EXPECT_THROW(stored_history(tree.root()), Error);
}

TEST(Storage, TwoAgentsDoNotShareAFile) {
  const TempTree tree;
  const AgentRun first(tree);
  EXPECT_THAT(AgentRun(tree).writer.problem(), HasSubstr("another agent"));
}

TEST(Storage, WhatDidNotFitOnTheDiskIsWrittenWhenThereIsRoom) {
  const TempTree tree;
  AgentRun run(tree);
  run.fail({sample::pod("a")});
  ASSERT_TRUE(comes_true([&] { return failures_in(tree) == 1; }));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit full{std::filesystem::file_size(tree.path("history")) + 100, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &full);
  run.fail({sample::pod("b")});
  const bool complained = comes_true([&] { return !run.writer.problem().empty(); });
  const std::size_t while_full = failures_in(tree);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(complained);
  EXPECT_EQ(while_full, 1);
  EXPECT_TRUE(comes_true([&] { return run.writer.problem().empty(); }));
  EXPECT_EQ(failures_in(tree), 2);
}

TEST(Storage, ARemovedFileComesBack) {
  const TempTree tree;
  AgentRun run(tree);
  run.fail({sample::pod("a")});
  ASSERT_TRUE(comes_true([&] { return failures_in(tree) == 1; }));
  std::filesystem::remove_all(tree.root());
  run.fail({sample::pod("b")});
  EXPECT_TRUE(comes_true([&] { return failures_in(tree) == 2; }));
}

// docs/commands.md states these bounds.
TEST(Storage, TenThousandFailuresOfAThousandWorkloadsStayWithinBounds) {
  constexpr std::size_t kMostFileBytes = 4 << 20;
  const TempTree tree;
  {
    AgentRun run(tree);
    for (int batch = 0; batch < 50; ++batch) {
      std::vector<Workload> workloads;
      for (int index = 0; index < 200; ++index) {
        workloads.push_back(sample::service(std::to_string((batch * 200 + index) % 1000)));
      }
      run.fail(workloads);
      EXPECT_LT(read_file(tree.path("history"), 2 * kMostFileBytes).value_or("").size(),
                kMostFileBytes);
    }
  }
  const HistoryReport report = stored_history(tree.root()).value();
  EXPECT_EQ(report.failures.size(), 300);
  EXPECT_EQ(report.missed, 10'000 - 300);
  EXPECT_EQ(report.failures.back().pid, 800 + 10'000);
}

TEST(Storage, LongNamesTakeSeveralSlots) {
  const TempTree tree;
  std::vector<Workload> workloads;
  for (int index = 0; index < 20; ++index) {
    workloads.push_back({.cgroup = "/" + std::to_string(index) + std::string(4000, '\x01')});
  }
  AgentRun(tree).fail(workloads);
  EXPECT_GT(failures_in(tree), 0);
  EXPECT_LT(std::filesystem::file_size(tree.path("history")), (kSlotsInAll + 1) * kSlotBytes);
}

}  // namespace
}  // namespace hugeward
