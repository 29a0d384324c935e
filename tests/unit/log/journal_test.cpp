#include "log/journal.hpp"

#include <gmock/gmock.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include <sstream>

#include "sample_snapshot.hpp"

namespace hugeward {
namespace {

using testing::HasSubstr;

class CapturedLog {
 public:
  CapturedLog() {
    spdlog::default_logger()->sinks() = {std::make_shared<spdlog::sinks::ostream_sink_st>(stream_)};
  }
  CapturedLog(const CapturedLog&) = delete;
  CapturedLog(CapturedLog&&) = delete;
  CapturedLog& operator=(const CapturedLog&) = delete;
  CapturedLog& operator=(CapturedLog&&) = delete;
  ~CapturedLog() { spdlog::default_logger()->sinks().clear(); }

  std::string take() { return std::move(stream_).str(); }

 private:
  std::ostringstream stream_;
};

TEST(Journal, AStormIsSummedUpAndSilencesNobodyElse) {
  CapturedLog log;
  Journal journal;
  const Instant start = Clock::now();
  const auto failure_of = [&](const char* pod) {
    return report_of(sample::sigbus(1, sample::pod(pod), start), pod);
  };
  journal.record({std::vector(1000, failure_of("storm")), 6}, {}, start);
  EXPECT_EQ(std::ranges::count(log.take(), '\n'), Journal::kLinesOnOneTopic);
  journal.record({{failure_of("upf")}}, {}, start);
  EXPECT_THAT(log.take(), HasSubstr("failure node_exhausted: upf"));

  ASSERT_EQ(journal.next_due(), start + Journal::kPeriod);
  journal.record({}, {}, journal.next_due());
  EXPECT_THAT(log.take(), HasSubstr(" 1000 more failures"));
  EXPECT_EQ(journal.next_due(), kNever);
}

TEST(Journal, AfterFlappingTheLogEndsOnTheTruth) {
  CapturedLog log;
  Journal journal;
  const Instant start = Clock::now();
  const std::vector<Finding> raised{
      {finding_kind("node_exhausted"), {0}, sample::kSmall, "", "none"}};
  for (int i = 0; i < 100; ++i) {
    journal.record({}, {}, start);
    journal.record({}, raised, start);
  }
  EXPECT_EQ(std::ranges::count(log.take(), '\n'), Journal::kLinesOnOneTopic);
  journal.record({}, raised, journal.next_due());
  EXPECT_THAT(log.take(), HasSubstr("raised node_exhausted (node 0, 2Mi): none"));
  journal.record({}, raised, start + 5 * Journal::kPeriod);
  EXPECT_EQ(log.take(), "");
}

}  // namespace
}  // namespace hugeward
