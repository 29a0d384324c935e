#include "loop/event_loop.hpp"

#include <gmock/gmock.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <csignal>

#include "loop/inotify.hpp"
#include "model/error.hpp"
#include "temp_tree.hpp"

namespace hugeward {
namespace {

using testing::ElementsAre;

Fd readable_descriptor() { return Fd(::eventfd(1, EFD_CLOEXEC)); }

TEST(EventLoop, WhatAHandlerThrowsComesOutOfRun) {
  EventLoop loop;
  Timer timer(loop, [] { throw Error("no"); });
  timer.set({});
  EXPECT_THROW(loop.run(), Error);
  EXPECT_FALSE(loop.run_once({}));
}

TEST(EventLoop, AHandlerMayDestroyItsOwnSource) {
  EventLoop loop;
  const Fd ready = readable_descriptor();
  std::string seen;
  EventSource source;
  source = loop.on_readable(ready.get(), [&, kept = std::string(100, 'x')] {
    source = {};
    seen = kept;
  });
  EXPECT_TRUE(loop.run_once({}));
  EXPECT_EQ(seen, std::string(100, 'x'));
  EXPECT_FALSE(loop.run_once({}));
}

TEST(EventLoop, ASourceThatIsEnabledOnceIsCalledOnce) {
  EventLoop loop;
  const Fd ready = readable_descriptor();
  EventSource source = loop.on_readable(ready.get(), [] {});
  for (int round = 0; round < 2; ++round) {
    source.enable_once();
    EXPECT_TRUE(loop.run_once({}));
    EXPECT_FALSE(loop.run_once({}));
  }
}

TEST(EventLoop, TheMoreUrgentSourceComesFirst) {
  EventLoop loop;
  std::vector<int> order;
  Timer first(loop, [&] { order.push_back(1); });
  Timer second(loop, [&] { order.push_back(2); });
  second.set_priority(Priority::urgent);
  first.set({});
  second.set({});
  loop.run_once();
  loop.run_once();
  EXPECT_THAT(order, ElementsAre(2, 1));
}

TEST(EventLoop, ASignalReachesItsHandler) {
  EventLoop loop;
  int calls = 0;
  const EventSource source = loop.on_signal(SIGUSR1, [&] {
    ++calls;
    loop.stop();
  });
  ASSERT_EQ(std::raise(SIGUSR1), 0);
  loop.run();
  EXPECT_EQ(calls, 1);
}

TEST(Inotify, AnEventNamesTheEntryAndOneThatNobodyWantsAnyMoreIsHarmless) {
  EventLoop loop;
  const TempTree tree;
  std::vector<std::string> seen;
  Inotify creations(loop, [&](const auto& events) { seen.push_back(events.at(0).name); });
  EXPECT_TRUE(creations.add(tree.root(), IN_CREATE));
  EXPECT_FALSE(creations.add(tree.path("missing"), IN_CREATE));
  Inotify(loop, [](const auto& /*events*/) {}).add(tree.root(), IN_DELETE);
  tree.write("new", "");
  EXPECT_TRUE(loop.run_once({}));
  std::filesystem::remove(tree.path("new"));
  EXPECT_FALSE(loop.run_once({}));
  EXPECT_THAT(seen, ElementsAre("new"));
}

TEST(Timer, ItKeepsTheEarlierTimeAndIsNeverEarly) {
  EventLoop loop;
  Timer timer(loop, [&] { loop.stop(); });
  EXPECT_EQ(timer.due(), kNever);
  const Instant soon = Clock::now() + std::chrono::milliseconds(2);
  timer.set_no_later_than(soon);
  timer.set_no_later_than(soon + std::chrono::hours(1));
  loop.run();
  EXPECT_GE(Clock::now(), soon);
  EXPECT_EQ(timer.due(), kNever);
}

}  // namespace
}  // namespace hugeward
