#include "model/verdict.hpp"

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

namespace hugeward {
namespace {

// Without hugepages, a program may struggle for longer before it gives up.
constexpr std::chrono::seconds kTimeToGiveUp{30};
// A program that dies of SIGBUS, or catches it and aborts as a JVM does, first writes a core file.
constexpr std::chrono::minutes kTimeToDumpCore{5};
// A program that handles a signal by exiting, as a JVM does, adds this to the signal's number.
constexpr int kStatusOfSignal = 128;

bool was_stopped(const Ending& ending) {
  const int signal = ending.signal != 0 ? ending.signal : ending.status - kStatusOfSignal;
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
         (signal == SIGKILL && !ending.oom_killed);
}

bool died_of(const Failure& failure, const Ending& ending) {
  if (failure.outcome == Outcome::sigbus && (ending.signal == SIGBUS || ending.signal == SIGABRT)) {
    return ending.time - failure.last <= kTimeToDumpCore;
  }
  const bool badly = (ending.signal != 0 || ending.status != 0) && !was_stopped(ending);
  return badly &&
         ending.time - failure.last <= (failure.has_pages ? kTimeToRecover : kTimeToGiveUp);
}

bool is_shortage(Cause cause) {
  return cause != Cause::past_end_of_file && cause != Cause::hardware_poison;
}

}  // namespace

Verdict verdict_of(const Failure& failure, Instant now) {
  if (failure.ending) {
    if (!failure.ending->seen) {
      return Verdict::undecided;
    }
    return died_of(failure, *failure.ending) ? Verdict::fatal : Verdict::harmless;
  }
  if (now - failure.first < kTimeToRecover) {
    return Verdict::undecided;
  }
  // A fault that the kernel retries gets its page or spins. It never falls back.
  if (failure.retried) {
    return now - failure.last < kTimeToRecover ? Verdict::undecided : Verdict::harmless;
  }
  return failure.has_pages || !is_shortage(failure.cause) ? Verdict::harmless : Verdict::fell_back;
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"undecided", "harmless", "fell_back", "fatal"};
  return kNames.at(std::to_underlying(verdict));
}

std::string describe(const Ending& ending) {
  if (!ending.seen) {
    return "has ended";
  }
  if (ending.oom_killed) {
    return "was killed for lack of ordinary memory";
  }
  if (ending.signal == 0) {
    return fmt::format("exited with status {}", ending.status);
  }
  const char* name = sigabbrev_np(ending.signal);
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", ending.signal);
}

}  // namespace hugeward
