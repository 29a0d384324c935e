#include "enforce/release.hpp"

#include <algorithm>
#include <thread>

#include "enforce/enforcer_lock.hpp"
#include "enforce/grace.hpp"
#include "enforce/limiter.hpp"
#include "host/sysfs.hpp"

namespace hugeward {
namespace {

constexpr std::chrono::seconds kReleasePatience{30};
constexpr std::chrono::milliseconds kReleasePoll{2};

// A process leaves cgroup.procs before its pages are free, so the other two checks are needed too.
bool anything_is_held(const Cgroupfs& cgroupfs, const Sysfs& sysfs) {
  const std::string directory = cgroupfs.directory(CgroupLayout::kHeld);
  const auto is_charged = [&](PageSize size) {
    return cgroupfs.charges(CgroupLayout::kHeld, size).value_or(Charges{}).used > 0;
  };
  return !read_file(directory + "/cgroup.procs").value_or("").empty() ||
         value_after(read_file(directory + "/cgroup.events").value_or(""), "populated") == 1 ||
         std::ranges::any_of(sysfs.sizes(), is_charged);
}

}  // namespace

void release_hold(const HostPaths& paths, const std::string& runtime_dir, Clock::duration grace) {
  const Cgroupfs cgroupfs(paths);
  const Sysfs sysfs(paths);
  const Grace period(paths, runtime_dir);
  try {
    period.extend_to(Clock::now() + grace);
  } catch (const Error&) {
    // Where nothing is held, this must not keep a service from starting.
    if (anything_is_held(cgroupfs, sysfs)) {
      throw;
    }
    return;
  }
  // A holder joins its cgroup before it reads the grace period. So either we see it there, or it
  // sees the period and takes nothing.
  for (const Instant start = Clock::now(); anything_is_held(cgroupfs, sysfs);) {
    if (Clock::now() > start + kReleasePatience) {
      throw Error("pages are still held after {} seconds; is {} the agent's --runtime-dir?",
                  kReleasePatience.count(), runtime_dir);
    }
    std::this_thread::sleep_for(kReleasePoll);
  }
}

std::int64_t release_limits(const HostPaths& paths, const std::string& runtime_dir) {
  const EnforcerLock lock{Cgroupfs(paths)};
  Enforcement enforcement;
  if (const ConfigProblems problems = Limiter(paths, runtime_dir, enforcement).apply({});
      !problems.empty()) {
    throw Error("{}; {}", problems.front().message, problems.front().advice);
  }
  return enforcement.actions[kLimitUndone];
}

}  // namespace hugeward
