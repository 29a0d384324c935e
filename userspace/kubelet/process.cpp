#include "kubelet/process.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>

#include "model/text.hpp"

namespace hugeward {
namespace {

std::optional<Program> program_named(std::string_view comm) {
  if (comm == "kubelet") {
    return Program::kubelet;
  }
  if (comm == "kubelite") {
    return Program::microk8s;
  }
  const bool k3s = comm == "k3s" || comm == "k3s-server" || comm == "k3s-agent";
  return k3s ? std::optional(Program::k3s) : std::nullopt;
}

// Nothing for a process that has exited.
std::optional<std::int64_t> start_ticks_of(const std::string& directory) {
  const std::string stat = read_file(directory + "/stat").value_or("");
  const auto fields = words(std::string_view(stat).substr(stat.rfind(')') + 1));
  return fields.size() > 19 && fields[0] != "Z" ? parse_integer(fields[19]) : std::nullopt;
}

WallTime wall_time_of(std::int64_t ticks) {
  timespec uptime{};
  ::clock_gettime(CLOCK_BOOTTIME, &uptime);
  return std::chrono::system_clock::now() - std::chrono::seconds(uptime.tv_sec) -
         std::chrono::nanoseconds(uptime.tv_nsec) +
         std::chrono::milliseconds(ticks * 1000 / ::sysconf(_SC_CLK_TCK));
}

bool belongs_to_host(const std::string& directory) {
  const std::string status = read_file(directory + "/status").value_or("");
  const auto user = value_after(status, "Uid:");
  const bool in_own_namespace = std::ranges::any_of(split(status, '\n'), [](std::string_view line) {
    return line.starts_with("NSpid:") && words(line).size() > 2;
  });
  // A pod can share the host's PID namespace, so check the cgroup too. If init is also in a pod,
  // the whole machine is nested in one.
  const auto in_pod = [](const std::string& process) {
    return read_file(process + "/cgroup").value_or("").contains("kubepods");
  };
  return (user == 0 || user == ::geteuid()) && !in_own_namespace &&
         (!in_pod(directory) || in_pod(directory + "/../1"));
}

// False for short commands such as "kubelet --version" and "k3s kubectl".
bool serves(const KubeletProcess& process) {
  const auto has = [&](std::string_view word) {
    return std::ranges::any_of(process.arguments, [&](const std::string& argument) {
      return std::ranges::contains(words(argument), word);
    });
  };
  if (process.program == Program::k3s) {
    return (has("server") || has("agent")) && !has("--disable-agent");
  }
  return !has("--version") && !has("--help") && !has("-h");
}

std::string link_target(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::read_symlink(path, ignored);
}

}  // namespace

std::optional<KubeletProcess> ProcessFinder::inspect(int pid) const {
  const std::string directory = fmt::format("{}/{}", procfs_, pid);
  const auto program = program_named(trim(read_file(directory + "/comm").value_or("")));
  if (!program || !belongs_to_host(directory)) {
    return std::nullopt;
  }
  // Reading cmdline takes the process's mmap lock, which a workload can hold for minutes. The
  // checks above take no such lock, and they have ruled out pods, containers and other users.
  const auto ticks = start_ticks_of(directory);
  std::string command_line = read_file(directory + "/cmdline").value_or("");
  if (!ticks || command_line.empty()) {
    return std::nullopt;
  }
  command_line.resize(command_line.size() - (command_line.back() == '\0' ? 1 : 0));
  const auto arguments = split(command_line, '\0');
  KubeletProcess process{pid,
                         *program,
                         *ticks,
                         wall_time_of(*ticks),
                         {arguments.begin(), arguments.end()},
                         link_target(directory + "/cwd"),
                         directory + "/root"};
  return serves(process) ? std::optional(std::move(process)) : std::nullopt;
}

bool ProcessFinder::search_batch(const Fd& listing, std::optional<KubeletProcess>& oldest) {
  // readdir() would have the kernel list a thousand processes at a time.
  alignas(dirent64) std::array<char, 768> buffer{};
  auto position = ::lseek(listing.get(), 0, SEEK_CUR);
  const auto size = ::getdents64(listing.get(), buffer.data(), buffer.size());
  for (ssize_t at = 0; at < size;) {
    // NOLINTNEXTLINE(*-reinterpret-cast): the records are of varying length
    const auto* entry = reinterpret_cast<const dirent64*>(&buffer.at(at));
    if (const auto pid = parse_integer(static_cast<const char*>(entry->d_name))) {
      position_ = position;
      first_position_ = last_pid_ == 0 ? position : first_position_;
      last_pid_ = static_cast<int>(*pid);
      auto found = inspect(last_pid_);
      if (found && (!oldest || found->start_ticks < oldest->start_ticks)) {
        oldest = std::move(found);
      }
    }
    position = entry->d_off;
    at += entry->d_reclen;
  }
  return size > 0;
}

std::optional<KubeletProcess> ProcessFinder::search_all() {
  std::optional<KubeletProcess> oldest;
  const Fd listing = open_to_read(procfs_);
  while (search_batch(listing, oldest)) {
  }
  return oldest;
}

std::optional<KubeletProcess> ProcessFinder::search_some() {
  std::optional<KubeletProcess> oldest;
  const Fd listing = open_to_read(procfs_);
  ::lseek(listing.get(), position_, SEEK_SET);
  const int pid_before = last_pid_;
  search_batch(listing, oldest);
  // We are at the end of the listing and pids have wrapped around, so start again from the top.
  const std::string load = read_file(procfs_ + "/loadavg").value_or("");
  const auto newest = parse_integer(trim(split(load, ' ').back()));
  if (last_pid_ == pid_before && newest.value_or(0) < last_pid_) {
    position_ = first_position_;
  }
  return oldest;
}

bool ProcessFinder::runs(const KubeletProcess& process) const {
  return start_ticks_of(fmt::format("{}/{}", procfs_, process.pid)) == process.start_ticks;
}

Fd ProcessFinder::exit_fd(const KubeletProcess& process) const {
  const bool same_pids = parse_integer(link_target(procfs_ + "/self")) == ::getpid();
  return Fd(same_pids ? static_cast<int>(::syscall(SYS_pidfd_open, process.pid, 0)) : -1);
}

}  // namespace hugeward
