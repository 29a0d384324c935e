#pragma once

#include <fmt/core.h>

#include <optional>

#include "enforce/enforcer.hpp"
#include "model/text.hpp"
#include "scene.hpp"
#include "temp_tree.hpp"

namespace hugeward {

// What a test sees of the holders that the enforcer has started.
struct HolderLog {
  int started = 0;
  bool running = false;
  bool dismissed = false;
  std::vector<Pages> orders;
  Holder::OnReply reply;
};

class FakeHolder : public Holder {
 public:
  FakeHolder(HolderLog& log, OnReply on_reply) : log_(&log) {
    log = {.started = log.started + 1, .running = true, .reply = std::move(on_reply)};
  }
  ~FakeHolder() override { log_->running = false; }

  void order(const HoldTarget& target) override { log_->orders.push_back(target.pages); }
  void dismiss() override { log_->dismissed = true; }

 private:
  HolderLog* log_;
};

// An enforcer on a machine made of files, with a clock that only the test moves. The machine has
// two nodes of 64 pages, and 32 pages of node 0 are reserved.
struct EnforcerRig : testing::Test {
  static constexpr const char* kBoot = "3c1f7b0e-5a52-4d0b-9f0e-7d1d2a6c8e44";

  EnforcerRig() {
    tree.write("proc/sys/kernel/random/boot_id", fmt::format("{}\n", kBoot));
    tree.write("sys/fs/cgroup/cgroup.controllers", "hugetlb\n");
    for (const char* file : {"max", "rsvd.max"}) {
      write_pods(file, std::nullopt);
    }
    for (const char* file : {"current", "rsvd.current"}) {
      write_pods(file, 0);
    }
    scene.reserve({{0, 32}});
  }

  HostPaths paths() const { return {tree.path("sys"), tree.path("proc"), tree.root()}; }

  void start(const EnforceOptions& options) {
    enforcer.emplace(
        options, paths(), tree.path("run"),
        EnforcerContext{&loop, [this](Instant time) { due = std::min(due, time); },
                        [this] { return scene.time; },
                        [this](const HoldSettings&, EventLoop&, Holder::OnReply on_reply) {
                          return std::make_unique<FakeHolder>(holder, std::move(on_reply));
                        }});
  }

  Enforcement act() {
    take_events();
    due = kNever;
    return enforcer->act(scene, nullptr);
  }

  // Moves the clock to the time that the enforcer has asked for.
  Enforcement act_when_due() {
    EXPECT_NE(due, kNever);
    scene.time = due == kNever ? scene.time : std::max(scene.time, due);
    return act();
  }

  // inotify queues an event before the write returns, so there is nothing to wait for.
  void take_events() {
    while (loop.run_once({})) {
    }
  }

  // The enforcer does not truncate a file, so tests keep to limits of nine digits in bytes.
  void write_pods(const std::string& file, std::optional<Pages> pages) const {
    tree.write("sys/fs/cgroup/kubepods/hugetlb.2MB." + file,
               pages ? std::to_string(k2Mi.bytes_of(*pages)) : "max");
  }

  // rsvd.max and max of the pods' cgroup, in pages.
  std::string pods_limits() const {
    const auto pages = [&](const std::string& file) {
      const auto bytes = read_integer(tree.path("sys/fs/cgroup/kubepods/hugetlb.2MB." + file));
      return bytes ? std::to_string(k2Mi.pages_in(*bytes)) : "max";
    };
    return pages("rsvd.max") + " " + pages("max");
  }

  std::optional<std::string> runtime_file(const std::string& name) const {
    return read_file(tree.path("run/" + name));
  }

  TempTree tree;
  Scene scene;
  EventLoop loop;
  HolderLog holder;
  Instant due = kNever;
  std::optional<Enforcer> enforcer;
};

}  // namespace hugeward
