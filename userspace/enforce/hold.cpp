#include "enforce/hold.hpp"

#include <algorithm>

#include "diagnose/lookup.hpp"
#include "diagnose/phrases.hpp"
#include "model/error.hpp"

namespace hugeward {
namespace {

using std::chrono_literals::operator""s;
using std::chrono_literals::operator""ms;

// Clearing a gigantic page cannot be interrupted, so we first wait in case the service restarts.
constexpr auto kGiganticPause = 3s;
// A resize is often several writes, one for each node.
constexpr auto kPauseAfterResize = 1s;
constexpr auto kPauseAfterRace = 100ms;
constexpr auto kPauseAfterFailure = 5s;
// Without BPF, a new promise causes no event.
constexpr auto kPromisePoll = 250ms;

ConfigProblems problems_with_reservation(const Snapshot& snapshot) {
  ConfigProblems problems;
  for (const PageSize size : reserved_only_in_total(snapshot)) {
    problems.push_back(
        {fmt::format("no {} page is held, because their reservation names no node", size.name()),
         fmt::format("say where the services need them: --reserved-memory=0:{}=AMOUNT",
                     size.resource())});
  }
  return problems;
}

}  // namespace

Hold::Hold(HoldSettings settings, const EnforcerContext& context, Enforcement& enforcement)
    : settings_(std::move(settings)),
      context_(&context),
      enforcement_(&enforcement),
      obstacles_(settings_, *context.loop, context.now, [this] { on_obstacles_change(); }) {}

Hold::~Hold() {
  let_go("the hold is ending");
  enforcement_->hold_targets.clear();
}

void Hold::on_obstacles_change() {
  const bool was_allowed = !obstructed_;
  if (may_hold() != was_allowed) {
    context_->act_by(context_->now());
  } else if (failure_.empty()) {
    context_->act_by(obstacles_.next_due());
  }
}

ConfigProblems Hold::act(const Snapshot& snapshot) {
  follow_capacities(snapshot);
  if (!may_hold()) {
    for (const HoldTarget& target : hold_targets(snapshot, {})) {
      enforcement_->hold_targets[{target.size, target.node}] = 0;
    }
  } else if (!ordered_ && !dismissed_) {
    plan(snapshot);
  }
  for (const Instant time : {take_from_, take_gigantic_from_, obstacles_.next_due()}) {
    if (time > snapshot.time) {
      context_->act_by(time);
    }
  }
  if (holder_ && !snapshot.promises) {
    context_->act_by(snapshot.time + kPromisePoll);
  }
  ConfigProblems problems = problems_with_reservation(snapshot);
  if (!failure_.empty()) {
    problems.push_back({"nothing is held: " + failure_,
                        "run hugeward as root in the host's cgroup namespace, with the cgroups "
                        "and its --runtime-dir writable"});
  }
  return problems;
}

bool Hold::may_hold() {
  const bool was_obstructed = std::exchange(obstructed_, true);
  try {
    if (const auto& obstacle = obstacles_.current()) {
      let_go(*obstacle);
      failure_.clear();
      return false;
    }
  } catch (const Error& error) {
    fail(error.what());
    return false;
  }
  if (was_obstructed) {
    take_gigantic_from_ = context_->now() + kGiganticPause;
  }
  obstructed_ = false;
  return true;
}

// The kernel cannot take held pages out of a pool that shrinks, so we let go after any resize.
void Hold::follow_capacities(const Snapshot& snapshot) {
  PagesByPlace capacities;
  for (const Pool& pool : snapshot.pools) {
    for (const NodePool& share : pool.nodes) {
      capacities[{pool.size, share.node}] = share.capacity;
    }
  }
  if (!capacities_.empty() && capacities != capacities_) {
    let_go("the pool was resized");
    take_from_ = context_->now() + kPauseAfterResize;
  }
  capacities_ = std::move(capacities);
}

void Hold::plan(const Snapshot& snapshot) {
  std::map<PageSize, Pages> lasting;
  for (const Pool& pool : snapshot.pools) {
    const Pages unplaced = unplaced_promises(snapshot, pool);
    // A busy process is listed again soon, so its promises do not last as unplaced.
    const Pages may_last = snapshot.promises_are_stale ? 0 : unplaced;
    lasting[pool.size] = unplaced_[pool.size].add(may_last, snapshot.time);
    if (may_last > lasting[pool.size]) {
      context_->act_by(unplaced_[pool.size].window_end());
    }
  }
  const auto targets =
      hold_targets(snapshot, enforcement_->dry_run ? PagesByPlace{} : held_, lasting);
  enforcement_->hold_targets.clear();
  for (const HoldTarget& target : targets) {
    enforcement_->hold_targets[{target.size, target.node}] = target.pages;
  }
  const bool may_take = snapshot.time >= take_from_;
  if (enforcement_->dry_run) {
    rehearse(may_take ? targets : std::vector<HoldTarget>{});
    return;
  }
  const auto step = next_hold_step(targets, held_, snapshot.time >= take_gigantic_from_);
  const auto earlier = std::exchange(unconfirmed_, std::nullopt);
  if (!step) {
    failure_.clear();
  } else if (step->pages > held_[{step->size, step->node}]) {
    if (may_take) {
      order(*step);
    }
  } else if (earlier && earlier->size == step->size && earlier->node == step->node) {
    order(step->pages < earlier->pages ? *earlier : *step);
  } else {
    // The kernel's counters are read one by one, so a busy pod can make a single snapshot wrong.
    unconfirmed_ = step;
    context_->act_by(snapshot.time);
  }
}

void Hold::order(const HoldTarget& step) {
  try {
    if (!holder_) {
      holder_ =
          context_->start_holder(settings_, *context_->loop, [this](const HolderReply& reply) {
            take_reply(reply);
            context_->act_by(context_->now());
          });
    }
    holder_->order(step);
    ordered_ = step;
  } catch (const Error& error) {
    fail(error.what());
  }
}

void Hold::rehearse(const std::vector<HoldTarget>& targets) {
  for (const HoldTarget& target : targets) {
    note_held(target, target.pages);
  }
}

void Hold::take_reply(const HolderReply& reply) {
  const auto ordered = std::exchange(ordered_, std::nullopt);
  if (reply.kind == HolderReply::Kind::done) {
    if (ordered && !dismissed_) {
      note_held(*ordered, reply.pages);
      failure_.clear();
      take_from_ = reply.pages < ordered->pages ? context_->now() + kPauseAfterRace : take_from_;
    }
    return;
  }
  if (reply.kind == HolderReply::Kind::failed) {
    fail(reply.why.data());
  } else {
    let_go(reply.why.data());
    take_from_ = std::max(take_from_, context_->now() + kPauseAfterRace);
  }
  holder_.reset();
  dismissed_ = false;
}

void Hold::note_held(const HoldTarget& target, Pages pages) {
  if (const Pages before = std::exchange(held_[{target.size, target.node}], pages);
      before != pages) {
    record_action(*enforcement_, kHoldSet,
                  fmt::format("set the hold on node {} from {} to {}", target.node, before,
                              phrase::pages(pages, target.size)));
  }
}

void Hold::let_go(std::string_view why) {
  if (holder_ && !std::exchange(dismissed_, true)) {
    holder_->dismiss();
  }
  Bytes bytes = 0;
  for (const auto& [place, pages] : std::exchange(held_, {})) {
    bytes += place.first.bytes_of(pages);
  }
  if (bytes > 0) {
    record_action(*enforcement_, kHoldReleased,
                  fmt::format("let go of {}, because {}", binary_quantity(bytes), why));
  }
}

void Hold::fail(std::string_view why) {
  let_go(why);
  failure_ = why;
  take_from_ = context_->now() + kPauseAfterFailure;
}

}  // namespace hugeward
