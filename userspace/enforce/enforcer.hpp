#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "enforce/context.hpp"
#include "enforce/enforcer_lock.hpp"
#include "enforce/file_events.hpp"
#include "enforce/guard.hpp"
#include "enforce/hold.hpp"
#include "enforce/limiter.hpp"
#include "enforce/options.hpp"

namespace hugeward {

// Runs the parts that --enforce names. With none, it only undoes the limits of an agent that died.
// Two things do not wait for a snapshot: it puts an overwritten limit back, and lets go of the
// hold.
class Enforcer {
 public:
  // Throws AnotherEnforcer. Every other failure is a problem in the result of `act`.
  Enforcer(const EnforceOptions& options, HostPaths paths, std::string runtime_dir,
           EnforcerContext context);
  Enforcer(const Enforcer&) = delete;
  Enforcer(Enforcer&&) = delete;
  Enforcer& operator=(const Enforcer&) = delete;
  Enforcer& operator=(Enforcer&&) = delete;
  // Undoes the limits, and lets go of the held pages.
  ~Enforcer();

  // Throws AnotherEnforcer, and has then changed nothing.
  void set_options(const EnforceOptions& options);

  // Moves the machine towards what the snapshot calls for, and returns what is enforced now.
  // `kernel` is null without BPF.
  Enforcement act(const Snapshot& snapshot, Kernel* kernel);

  // Whether the snapshot differs from the last one given to `act`, in something that matters.
  bool has_news(const Snapshot& snapshot) const;

  // While pages are held, a new promise may need them at once.
  bool holds() const { return hold_ && hold_->holds(); }

 private:
  // The last settings that were valid, and the limits that follow from them.
  struct Settings {
    Budget budget;
    CgroupLayout layout;
    std::vector<LimitTarget> limits;
  };
  using Inputs =
      std::tuple<std::vector<Pool>, Budget, CgroupLayout, std::optional<std::vector<Promise>>,
                 std::map<std::string, bool>, std::optional<Counters>>;

  void lock();
  void undo_limits();
  ConfigProblems act_on_parts(const Snapshot& snapshot, Kernel* kernel);
  ConfigProblems act_on(Part part, const Snapshot& snapshot, Kernel* kernel,
                        const Settings& settings);
  void subscribe_to_host(const Snapshot& snapshot, const Settings& settings);
  void on_host_change();
  void report(const ConfigProblems& problems);

  EnforceOptions options_;
  HostPaths paths_;
  std::string runtime_dir_;
  EnforcerContext context_;
  Cgroupfs cgroupfs_;
  Enforcement enforcement_;
  std::optional<EnforcerLock> lock_;
  std::optional<FileEvents> host_events_;
  Inputs last_inputs_;
  std::optional<Settings> settings_;
  std::optional<Limiter> limiter_;
  std::optional<Hold> hold_;
  Guard guard_;
  ConfigProblems rehearsed_problems_;
};

}  // namespace hugeward
