#pragma once

#include <optional>
#include <vector>

#include "enforce/action_log.hpp"
#include "enforce/context.hpp"

namespace hugeward {

// Decides when to hold, and tells the holder how much.
class Hold {
 public:
  // Throws if the services cannot be followed.
  Hold(HoldSettings settings, const EnforcerContext& context, Enforcement& enforcement);
  Hold(const Hold&) = delete;
  Hold(Hold&&) = delete;
  Hold& operator=(const Hold&) = delete;
  Hold& operator=(Hold&&) = delete;
  ~Hold();

  // The snapshot must be fresh: one that is older than the holder's last reply misleads the plan.
  ConfigProblems act(const Snapshot& snapshot);

  bool holds() const { return holder_ != nullptr; }

 private:
  void on_obstacles_change();
  bool may_hold();
  void follow_capacities(const Snapshot& snapshot);
  void plan(const Snapshot& snapshot);
  void order(const HoldTarget& step);
  void rehearse(const std::vector<HoldTarget>& targets);
  void take_reply(const HolderReply& reply);
  void note_held(const HoldTarget& target, Pages pages);
  void let_go(std::string_view why);
  void fail(std::string_view why);

  HoldSettings settings_;
  const EnforcerContext* context_;
  Enforcement* enforcement_;
  HoldObstacles obstacles_;
  bool obstructed_ = false;

  std::unique_ptr<Holder> holder_;
  std::optional<HoldTarget> ordered_;  // the order that the holder has not answered yet
  bool dismissed_ = false;             // the holder was told to end, and has not yet
  std::string failure_;

  PagesByPlace held_;  // in a dry run, what would be held
  PagesByPlace capacities_;
  std::optional<HoldTarget> unconfirmed_;  // giving back waits for a second snapshot that agrees
  std::map<PageSize, LastingCount> unplaced_;
  Instant take_from_;  // no page is taken before this time
  Instant take_gigantic_from_;
};

}  // namespace hugeward
