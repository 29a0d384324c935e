#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/file.hpp"
#include "kubelet/arguments.hpp"
#include "model/units.hpp"

namespace hugeward {

// The program that the kubelet is, or is built into.
enum class Program : std::uint8_t { kubelet, k3s, microk8s };

struct KubeletProcess {
  int pid = 0;
  Program program = Program::kubelet;
  std::int64_t start_ticks = 0;  // since boot; distinguishes a later process with the same pid
  WallTime started;
  Arguments arguments;
  std::string directory;  // its working directory
  std::string root;       // the path to its root directory while it runs
};

// Finds the machine's kubelet. A process with that name in a container or under another user does
// not count, because its settings could otherwise control what hugeward enforces.
class ProcessFinder {
 public:
  explicit ProcessFinder(std::string procfs) : procfs_(std::move(procfs)) {}

  std::optional<KubeletProcess> search_all();
  // Continues where the last search ended, and checks at most a few dozen processes.
  std::optional<KubeletProcess> search_some();

  bool runs(const KubeletProcess& process) const;
  // Becomes readable when the process exits. Invalid if procfs is from another PID namespace.
  Fd exit_fd(const KubeletProcess& process) const;

 private:
  // False at the end of the listing.
  bool search_batch(const Fd& listing, std::optional<KubeletProcess>& oldest);
  std::optional<KubeletProcess> inspect(int pid) const;

  std::string procfs_;
  // Offsets of the first process and of the last one seen, in procfs's listing, which is in pid
  // order.
  std::int64_t first_position_ = 0;
  std::int64_t position_ = 0;
  int last_pid_ = 0;
};

}  // namespace hugeward
