#include "history/history_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <set>
#include <utility>

#include "report/json/json.hpp"

namespace hugeward {
namespace {

constexpr std::chrono::seconds kDiskPatience{5};
constexpr std::chrono::seconds kFirstRetry{1};
constexpr std::chrono::seconds kLongestRetry{60};

Clock::duration time_to_write(std::size_t bytes) {
  return std::chrono::microseconds(bytes * std::micro::den / HistoryWriter::kBytesPerSecond);
}

}  // namespace

// The mutex is never held while the disk is used.
class HistoryWriter::Worker {
 public:
  explicit Worker(std::string directory) : file_(std::move(directory)) {}

  void run();

  void wait_for_first_read() {
    std::unique_lock lock(mutex_);
    news_.wait_for(lock, kDiskPatience, [this] { return has_read_ || !problem_.empty(); });
  }

  // Makes it write once more and end. False if that takes too long.
  bool finish() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    news_.notify_all();
    return news_.wait_for(lock, kDiskPatience, [this] { return finished_; });
  }

  std::optional<StoredHistory> take_stored() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(stored_, std::nullopt);
  }

  void save(HistoryLines changes);

  std::string problem() {
    const std::scoped_lock lock(mutex_);
    return busy_since_ && Clock::now() - *busy_since_ >= kDiskPatience
               ? fmt::format("the disk has not answered for over {} s", kDiskPatience.count())
               : problem_;
  }

 private:
  struct Batch {
    std::string text;
    bool is_whole_file = false;
  };

  bool wait_for_turn();
  void write();
  void open();
  Batch take_batch();
  void end_turn(std::string problem, bool is_last);

  // The thread's own.
  HistoryFile file_;
  bool is_open_ = false;
  Instant paid_until_ = Clock::now() - time_to_write(kBurstBytes);
  std::chrono::seconds retry_{0};

  std::mutex mutex_;
  std::condition_variable news_;
  HistoryLines lines_;
  std::set<EntryKey> changed_;
  bool must_replace_ = true;
  std::optional<StoredHistory> stored_;
  bool has_read_ = false;
  std::string problem_;
  std::optional<Instant> busy_since_;
  bool stopping_ = false;
  bool finished_ = false;
};

void HistoryWriter::Worker::save(HistoryLines changes) {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, line] : changes) {
    if (!line.empty()) {
      lines_[key] = std::move(line);
      changed_.insert(key);
    } else if (lines_.erase(key) > 0) {
      changed_.insert(key);
    }
  }
  // While the disk does not answer, the keys of dropped entries must not pile up.
  if (changed_.size() > 2 * lines_.size()) {
    changed_.clear();
    must_replace_ = true;
  }
  news_.notify_all();
}

void HistoryWriter::Worker::run() {
  sigset_t signals;  // they are all for the event loop
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  for (bool is_last = false; !is_last;) {
    is_last = !wait_for_turn();
    try {
      write();
      end_turn("", is_last);
    } catch (const std::exception& error) {
      end_turn(error.what(), is_last);
    }
  }
}

// False if this turn is the last.
bool HistoryWriter::Worker::wait_for_turn() {
  std::unique_lock lock(mutex_);
  news_.wait(lock, [this] { return stopping_ || must_replace_ || !changed_.empty(); });
  news_.wait_until(lock, std::max(paid_until_, Clock::now() + retry_),
                   [this] { return stopping_; });
  busy_since_ = Clock::now();
  return !stopping_;
}

void HistoryWriter::Worker::write() {
  if (!is_open_) {
    open();
  }
  const Batch batch = take_batch();
  paid_until_ = std::max(paid_until_, Clock::now() - time_to_write(kBurstBytes)) +
                time_to_write(batch.text.size());
  if (batch.is_whole_file) {
    file_.replace(batch.text);
  } else if (!file_.append(batch.text)) {
    is_open_ = false;
    write();
  }
}

void HistoryWriter::Worker::open() {
  StoredHistory stored = file_.open();
  is_open_ = true;
  HistoryLines lines;
  for (const auto& [key, entry] : stored.entries) {
    lines[key] = serialize(entry);
  }
  const std::scoped_lock lock(mutex_);
  must_replace_ = true;
  if (!std::exchange(has_read_, true)) {
    lines_.merge(lines);
    stored_ = std::move(stored);
    news_.notify_all();
  } else if (!stored.damage.empty() && !stored_ && problem_.empty()) {
    stored_ = {.damage = std::move(stored.damage)};
  }
}

HistoryWriter::Worker::Batch HistoryWriter::Worker::take_batch() {
  const std::scoped_lock lock(mutex_);
  std::string appended;
  for (const EntryKey key : std::exchange(changed_, {})) {
    appended += lines_.contains(key) ? lines_.at(key) : serialize(HistoryEntry{key});
  }
  std::size_t live_bytes = 0;
  for (const auto& [key, line] : lines_) {
    live_bytes += line.size();
  }
  if (!std::exchange(must_replace_, false) &&
      file_.size() + appended.size() <= live_bytes + kMostStaleBytes) {
    return {std::move(appended)};
  }
  Batch batch{.is_whole_file = true};
  for (const auto& [key, line] : lines_) {
    batch.text += line;
  }
  return batch;
}

void HistoryWriter::Worker::end_turn(std::string problem, bool is_last) {
  is_open_ = problem.empty();
  retry_ = is_open_ ? std::chrono::seconds(0) : std::clamp(2 * retry_, kFirstRetry, kLongestRetry);
  const std::scoped_lock lock(mutex_);
  must_replace_ = must_replace_ || !is_open_;
  problem_ = std::move(problem);
  busy_since_.reset();
  finished_ = is_last;
  news_.notify_all();
}

HistoryWriter::HistoryWriter(std::string directory)
    : worker_(std::make_shared<Worker>(std::move(directory))),
      thread_([worker = worker_] { worker->run(); }) {
  worker_->wait_for_first_read();
}

HistoryWriter::~HistoryWriter() {
  if (worker_->finish()) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

std::optional<StoredHistory> HistoryWriter::take_stored() { return worker_->take_stored(); }

void HistoryWriter::save(HistoryLines changes) {
  if (!changes.empty()) {
    worker_->save(std::move(changes));
  }
}

std::string HistoryWriter::problem() const { return worker_->problem(); }

}  // namespace hugeward
