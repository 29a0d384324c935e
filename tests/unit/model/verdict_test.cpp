#include "model/verdict.hpp"

#include <gtest/gtest.h>

#include <csignal>

namespace hugeward {
namespace {

using namespace std::chrono_literals;

constexpr Instant kRefused(1h);

Failure refusal(Outcome outcome, bool has_pages = false) {
  Failure failure{{.first = kRefused, .last = kRefused}};
  failure.cause = Cause::pool_exhausted;
  failure.outcome = outcome;
  failure.has_pages = has_pages;
  return failure;
}

Verdict ended(Failure failure, const Ending& ending) {
  failure.ending = ending;
  return verdict_of(failure, ending.time + 1h);
}

TEST(Verdict, ABadEndSoonAfterIsFatalWhateverTheRefusal) {
  for (const Outcome outcome :
       {Outcome::none, Outcome::sigbus, Outcome::enomem, Outcome::enospc, Outcome::eperm,
        Outcome::einval, Outcome::eexist, Outcome::efault}) {
    EXPECT_EQ(ended(refusal(outcome), {kRefused + 30s, SIGABRT}), Verdict::fatal);
    EXPECT_EQ(ended(refusal(outcome), {kRefused + 1s, 0, 1}), Verdict::fatal);
    EXPECT_EQ(ended(refusal(outcome), {kRefused + 31s, 0, 1}), Verdict::harmless);
    EXPECT_EQ(ended(refusal(outcome), {kRefused + 1s}), Verdict::harmless);
  }
}

TEST(Verdict, AProgramThatGotPagesIsSoonOutOfDanger) {
  EXPECT_EQ(ended(refusal(Outcome::efault, true), {kRefused + 10s, 0, 1}), Verdict::fatal);
  EXPECT_EQ(ended(refusal(Outcome::sigbus, true), {kRefused + 11s, SIGSEGV}), Verdict::harmless);
}

TEST(Verdict, ACoreFileMayPutOffADeathBySigbusOrByTheAbortThatFollowsIt) {
  for (const int signal : {SIGBUS, SIGABRT}) {
    EXPECT_EQ(ended(refusal(Outcome::sigbus, true), {kRefused + 5min, signal}), Verdict::fatal);
    EXPECT_EQ(ended(refusal(Outcome::sigbus), {kRefused + 24h, signal}), Verdict::harmless);
    EXPECT_EQ(ended(refusal(Outcome::enomem), {kRefused + 1min, signal}), Verdict::harmless);
  }
}

TEST(Verdict, BeingStoppedIsNoDeathButTheOomKillerIs) {
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGKILL}) {
    EXPECT_EQ(ended(refusal(Outcome::sigbus), {kRefused, signal}), Verdict::harmless);
    EXPECT_EQ(ended(refusal(Outcome::sigbus), {kRefused, 0, 128 + signal}), Verdict::harmless);
  }
  EXPECT_EQ(ended(refusal(Outcome::enomem), {kRefused, SIGKILL, 0, true}), Verdict::fatal);
}

TEST(Verdict, AnEndThatNobodySawDecidesNothing) {
  EXPECT_EQ(ended(refusal(Outcome::sigbus), {.time = kRefused, .seen = false}), Verdict::undecided);
}

TEST(Verdict, RunningOnWithoutPagesIsFallingBackEvenWhileItKeepsAsking) {
  Failure failure = refusal(Outcome::enomem);
  EXPECT_EQ(verdict_of(failure, kRefused + 9s), Verdict::undecided);
  failure.last = kRefused + 10s;
  EXPECT_EQ(verdict_of(failure, failure.last), Verdict::fell_back);
  EXPECT_EQ(verdict_of(refusal(Outcome::sigbus, true), kRefused + 10s), Verdict::harmless);
}

TEST(Verdict, GoingWithoutBecauseOfASysctlIsFallingBackToo) {
  Failure failure = refusal(Outcome::eperm);
  failure.cause = Cause::shm_setting;
  EXPECT_EQ(verdict_of(failure, kRefused + 10s), Verdict::fell_back);
}

TEST(Verdict, ASpinningFaultOrATruncatedFileIsNoFallingBack) {
  Failure spinning = refusal(Outcome::none);
  spinning.retried = true;
  spinning.last = kRefused + 1min;
  EXPECT_EQ(verdict_of(spinning, spinning.last), Verdict::undecided);
  Failure truncated = refusal(Outcome::sigbus);
  truncated.cause = Cause::past_end_of_file;
  EXPECT_EQ(verdict_of(truncated, kRefused + 1min), Verdict::harmless);
}

}  // namespace
}  // namespace hugeward
