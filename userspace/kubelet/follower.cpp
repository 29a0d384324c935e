#include "kubelet/follower.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/inotify.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace hugeward {
namespace {

// Every kubelet makes this anew as it starts, whatever its --root-dir.
constexpr const char* kDevicePluginSocket = "/var/lib/kubelet/device-plugins/kubelet.sock";

// After an exit, the pause between searches doubles from the first to the last.
constexpr std::chrono::milliseconds kFirstPause{250};
constexpr std::chrono::seconds kLastPause{16};
constexpr std::chrono::seconds kLongestFailedStart{10};

constexpr std::uint32_t kAppears = IN_CREATE | IN_MOVED_TO;
constexpr std::uint32_t kChanges =
    kAppears | IN_MODIFY | IN_ATTRIB | IN_DELETE | IN_MOVED_FROM | IN_DELETE_SELF | IN_MOVE_SELF;

bool take_if_due(std::optional<Instant>& due) {
  const bool is_due = due && *due <= Clock::now();
  due = is_due ? std::nullopt : due;
  return is_due;
}

}  // namespace

Follower::Follower(HostPaths paths, ReservationOptions options, EventLoop* loop,
                   EventLoop::Handler on_change, Clock::duration settle)
    : paths_(std::move(paths)),
      settle_(settle),
      finder_(paths_.procfs),
      loop_(loop),
      on_change_(std::move(on_change)) {
  if (loop_ != nullptr) {
    timer_.emplace(*loop_, on_change_);
  }
  set_options(std::move(options));
}

void Follower::set_options(ReservationOptions options) {
  if (options.no_kubelet || options.kubelet_config != options_.kubelet_config ||
      options.kubelet_config_dir != options_.kubelet_config_dir) {
    view_ = {.starts = view_.starts};
    last_process_.reset();
  }
  options_ = std::move(options);
  search_due_ = read_due_ = Clock::now();
  set_timer();
}

void Follower::expect_cgroups(std::vector<std::string> directories) {
  if (directories != cgroups_) {
    cgroups_ = std::move(directories);
    subscribe();
  }
}

bool Follower::notice_exit() {
  if (!view_.process || finder_.runs(*view_.process)) {
    return false;
  }
  view_.process.reset();
  search_due_ = Clock::now();
  search_pause_ = kFirstPause;
  return true;
}

void Follower::adopt(std::optional<KubeletProcess> found) {
  if (found) {
    subscribe_to_exit(*found);
    view_.process = last_process_ = std::move(found);
    ++view_.starts;
    read_due_ = Clock::now();
  }
}

void Follower::read_settings() {
  settings_files_ = FileLog();
  Reading reading = read_kubelet(paths_, options_, last_process_, settings_files_);
  if (reading.unreadable && last_process_ && !view_.process) {  // it is gone, and its files too
    last_process_.reset();
    settings_files_ = FileLog();
    reading = read_kubelet(paths_, options_, std::nullopt, settings_files_);
  }
  view_.half_written = settings_files_.half_written();
  if (view_.half_written) {
    read_due_ = Clock::now() + settle_;
    // Use a half-written file only if we have no settings at all, and do not validate it.
    if (view_.reading.settings || !reading.settings) {
      return;
    }
    reading.all_arguments = false;
  }
  if (!reading.settings && !reading.source.empty()) {
    reading.settings = view_.reading.settings;
  }
  files_changed_ = settings_files_.last_change() - std::chrono::milliseconds(20);  // a clock tick
  view_.reading = std::move(reading);
}

void Follower::read_checkpoint(bool settled) {
  const RootedPath path = view_.checkpoint_path();
  checkpoint_file_ = FileLog();
  std::optional<Checkpoint> checkpoint;
  std::optional<std::string> corrupt;
  std::optional<std::string> unreadable;
  try {
    if (!options_.no_kubelet && !view_.reading.state_directory.path.empty() &&
        checkpoint_file_.exists(path)) {
      checkpoint = parse_checkpoint(checkpoint_file_.read(path, kFileSizeLimit));
    }
  } catch (const Unreadable& error) {
    unreadable = error.what();
  } catch (const Error& error) {
    corrupt = error.what();
  }
  if ((corrupt || unreadable) && (!settled || checkpoint_file_.half_written())) {
    checkpoint_due_ = Clock::now() + settle_;
    return;
  }
  view_.checkpoint = std::move(checkpoint);
  view_.checkpoint_corrupt = std::move(corrupt);
  view_.checkpoint_unreadable = std::move(unreadable);
}

void Follower::note_file_events(const std::vector<FileEvent>& events) {
  for (const FileEvent& event : events) {
    for (const auto& [id, subscription] : subscriptions_) {
      const bool named = subscription.name.empty() || subscription.name == event.name;
      if (event.id == FileEvent::kLost || (event.id == id && named)) {
        *subscription.event = true;
      }
    }
  }
  if (events_ != Events{}) {
    on_change_();
  }
}

// Returns false if the path does not exist. A `name` selects one entry of a directory.
bool Follower::subscribe_to(const RootedPath& path, std::uint32_t mask, const std::string& name,
                            bool& event) {
  const Fd file = path.open(O_PATH);
  if (!file) {
    return false;
  }
  try {
    if (!inotify_) {
      inotify_.emplace(*loop_, [this](const auto& events) { note_file_events(events); });
    }
    if (const auto id = inotify_->add(fmt::format("/proc/self/fd/{}", file.get()), mask)) {
      subscriptions_.emplace(*id, Subscription{name, &event});
    }
  } catch (const Error& error) {
    spdlog::debug("changes to {} are found only by polling: {}", path.path, error.what());
  }
  return true;
}

// Finds the nearest directory above `path` that exists, and waits there for the next part of it.
void Follower::subscribe_to_creation(const RootedPath& path, bool& event) {
  for (std::filesystem::path rest = path.path; rest.has_relative_path();
       rest = rest.parent_path()) {
    const RootedPath parent{path.root, rest.has_parent_path() ? rest.parent_path() : "."};
    if (rest.has_filename() && subscribe_to(parent, kAppears, rest.filename(), event)) {
      return;
    }
  }
}

void Follower::subscribe() {
  if (loop_ == nullptr) {
    return;
  }
  subscriptions_.clear();
  const auto subscribe_to_all = [&](const FileLog& files, bool& event) {
    for (const auto& [path, stamp] : files.stamps()) {
      subscribe_to(path, kChanges, "", event);
      subscribe_to_creation(path, event);
    }
  };
  subscribe_to_all(settings_files_, events_.settings);
  subscribe_to_all(checkpoint_file_, events_.checkpoint);
  for (const std::string& directory : cgroups_) {
    subscribe_to_creation({"/", directory}, events_.sign);
  }
  if (!options_.no_kubelet) {
    subscribe_to_creation({paths_.rootfs, kDevicePluginSocket}, events_.sign);
  }
  if (inotify_) {
    inotify_->drop_the_rest();
  }
}

void Follower::subscribe_to_exit(const KubeletProcess& process) {
  exit_source_ = {};
  pidfd_ = loop_ != nullptr ? finder_.exit_fd(process) : Fd();
  if (pidfd_) {
    exit_source_ = loop_->on_readable(pidfd_.get(), [this] {
      events_.exit = true;
      on_change_();
    });
    exit_source_.enable_once();
  }
}

void Follower::search() {
  if (view_.process || options_.no_kubelet) {
    return;
  }
  adopt(finder_.search_all());
  if (!view_.process && search_pause_.count() > 0 && search_pause_ <= kLastPause) {
    search_due_ = Clock::now() + std::exchange(search_pause_, search_pause_ * 2);
  }
}

// A kubelet that refuses hugepages in its reserved maps exits within a second or two.
void Follower::judge_hugepage_keys() {
  const bool has_keys = view_.reading.settings && view_.reading.settings->reserves_hugepages();
  const bool runs_with_them = has_keys && view_.process && view_.process->started >= files_changed_;
  takes_hugepage_keys_ =
      takes_hugepage_keys_ ||
      (runs_with_them &&
       std::chrono::system_clock::now() - view_.process->started > kLongestFailedStart);
  view_.hugepage_keys_unproven =
      has_keys && !runs_with_them && !takes_hugepage_keys_ && !view_.reading.named;
}

void Follower::notice_unwatched_changes() {
  if (!read_due_ && settings_files_.out_of_date()) {
    read_due_ = Clock::now() + settle_;
  }
  if (!checkpoint_due_ && checkpoint_file_.out_of_date()) {
    checkpoint_due_ = Clock::now();
  }
}

void Follower::set_timer() {
  if (timer_) {
    timer_->set(std::min({read_due_.value_or(kNever), checkpoint_due_.value_or(kNever),
                          search_due_.value_or(kNever)}));
  }
}

void Follower::resync() {
  if (view_.process && !finder_.runs(*view_.process)) {
    search_due_ = Clock::now();
  } else if (!view_.process && !options_.no_kubelet) {
    adopt(finder_.search_some());
  }
  notice_unwatched_changes();
  set_timer();
}

bool Follower::update() {
  const Events events = std::exchange(events_, {});
  if (events == Events{} && !read_due_ && !search_due_ && !checkpoint_due_) {
    return false;
  }
  judge_hugepage_keys();
  const bool exited = notice_exit();
  if (events.settings) {
    read_due_ = Clock::now() + settle_;
  }
  const bool sign = events.sign || events.checkpoint;
  const bool first_checkpoint = events.checkpoint && !view_.checkpoint;
  if (take_if_due(search_due_) || events.sign || first_checkpoint) {
    search();
  }
  const bool reread = take_if_due(read_due_);
  const bool settled = take_if_due(checkpoint_due_) || reread;
  // Do not compare a new checkpoint with old settings that are about to be read again.
  const bool changed = settled || (sign && (!read_due_ || view_.half_written));
  if (reread) {
    read_settings();
  }
  if (changed) {
    read_checkpoint(settled);
    subscribe();
    notice_unwatched_changes();  // those made between reading and subscribing
  }
  judge_hugepage_keys();
  set_timer();
  return changed || exited;
}

}  // namespace hugeward
