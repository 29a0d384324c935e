#include "probes/vma_iterator.hpp"

#include <fcntl.h>

#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "model/error.hpp"
#include "probes/iterator.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kMostLeftBehind = 256;
constexpr std::chrono::microseconds kCheckInterval{200};
// A worker can also run for long: if the process exits meanwhile, it frees that one's memory.
constexpr std::chrono::seconds kLongestRun{1};

// Signals are for the thread that runs the event loop.
void start_thread(std::function<void()> work) {
  sigset_t all{};
  sigset_t before{};
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  std::string problem;
  try {
    std::thread(std::move(work)).detach();
  } catch (const std::system_error& error) {
    problem = error.what();
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!problem.empty()) {
    throw Error("cannot start a thread: {}", problem);
  }
}

}  // namespace

// Shared by a thread and the caller. It refers to nothing else, since the thread may outlive both
// the VmaIterator and the program's own descriptor.
class VmaIterator::Worker {
 public:
  Worker(int program, std::set<int> pids)
      : program_(::fcntl(program, F_DUPFD_CLOEXEC, 0)), to_do_(std::move(pids)) {
    if (!program_) {
      throw Error("cannot create a BPF iterator: {}", errno_text());
    }
  }

  // What the thread runs.
  void work() {
    std::unique_lock lock(mutex_);
    try {
      thread_status_ = open_to_read("/proc/thread-self/stat");
      while (!to_do_.empty()) {
        const int pid = to_do_.extract(to_do_.begin()).value();
        const Fd iterator = open_iterator(program_.get(), pid);
        reading_ = pid;
        lock.unlock();
        std::string bytes = read_iterator(iterator);
        lock.lock();
        reading_ = 0;
        done_[pid] = std::move(bytes);
      }
    } catch (const std::exception&) {
      if (!lock) {
        lock.lock();
      }
      error_ = std::current_exception();
    }
    finished_ = true;
    has_finished_.notify_one();
  }

  // Returns 0 once the thread has finished. If it gets stuck first, returns the process that it is
  // stuck on, and moves those that it has not begun into `rest`.
  int wait_while_running(std::set<int>& rest) {
    std::unique_lock lock(mutex_);
    int watched = 0;
    bool was_asleep = false;
    Instant since;
    while (!has_finished_.wait_for(lock, kCheckInterval, [this] { return finished_; })) {
      if (std::exchange(watched, reading_) != reading_) {
        since = Clock::now();
        was_asleep = false;
      }
      // Most waits for a lock are over by the second check.
      const bool asleep = watched != 0 && is_asleep();
      if ((std::exchange(was_asleep, asleep) && asleep) ||
          (watched != 0 && Clock::now() > since + kLongestRun)) {
        rest = std::exchange(to_do_, {});
        return watched;
      }
    }
    return 0;
  }

  bool wait_until(Instant deadline) {
    std::unique_lock lock(mutex_);
    return finished_ || has_finished_.wait_until(lock, deadline, [this] { return finished_; });
  }

  void move_output(std::map<int, std::string>& by_pid) {
    const std::lock_guard lock(mutex_);
    if (error_) {
      std::rethrow_exception(std::exchange(error_, nullptr));
    }
    for (auto& [pid, bytes] : std::exchange(done_, {})) {
      by_pid[pid] = std::move(bytes);
    }
  }

 private:
  // The state follows the thread's name, which is in parentheses.
  bool is_asleep() const {
    const std::string status = read_file(thread_status_).value_or("");
    const std::size_t name_end = status.rfind(") ");
    return name_end == std::string::npos || status[name_end + 2] != 'R';
  }

  Fd program_;
  std::mutex mutex_;  // for all below
  std::condition_variable has_finished_;
  Fd thread_status_;
  std::set<int> to_do_;
  int reading_ = 0;
  std::map<int, std::string> done_;
  std::exception_ptr error_;
  bool finished_ = false;
};

VmaIterator::Output VmaIterator::run(const std::set<int>& pids, Clock::duration patience) {
  Output output;
  std::erase_if(left_behind_, [&](const auto& entry) {
    const auto& [pid, worker] = entry;
    const bool finished = worker->wait_until({});
    if (finished && pids.contains(pid)) {
      worker->move_output(output.by_pid);
    }
    return finished;
  });
  std::set<int> to_do = pids;
  std::erase_if(to_do, [&](int pid) { return left_behind_.contains(pid); });
  while (!to_do.empty() && left_behind_.size() < kMostLeftBehind) {
    auto worker = std::make_shared<Worker>(bpf_program__fd(program_), std::exchange(to_do, {}));
    start_thread([worker] { worker->work(); });
    if (const int stuck_on = worker->wait_while_running(to_do)) {
      left_behind_[stuck_on] = worker;
    }
    worker->move_output(output.by_pid);
  }
  if (!to_do.empty()) {
    throw Error("{} processes do not let go of their mmap locks, such as pid {}",
                left_behind_.size(), left_behind_.begin()->first);
  }
  const Instant deadline = Clock::now() + patience;
  for (const auto& [pid, worker] : left_behind_) {
    if (!pids.contains(pid)) {
      continue;
    }
    if (patience > Clock::duration::zero() && worker->wait_until(deadline)) {
      worker->move_output(output.by_pid);
    } else {
      output.busy.insert(pid);
    }
  }
  return output;
}

}  // namespace hugeward
