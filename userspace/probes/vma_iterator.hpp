#pragma once

#include <bpf/libbpf.h>

#include <map>
#include <memory>
#include <set>
#include <string>

#include "model/units.hpp"

namespace hugeward {

// Runs an iterator program over the mappings of processes, without waiting for any of them.
//
// The kernel takes a process's mmap lock for this, and a process can keep that for minutes. So a
// worker thread does the work, and the caller waits only while that thread is running. If it falls
// asleep on a lock, it is left behind with that one process, and a new thread takes over the rest.
class VmaIterator {
 public:
  struct Output {
    std::map<int, std::string> by_pid;
    // A thread is left behind for each of these. If one that was left behind earlier has finished
    // since, `by_pid` has what it found.
    std::set<int> busy;
  };

  explicit VmaIterator(const bpf_program* program) : program_(program) {}

  // Busy processes share one wait of `patience`. Throws if the kernel refuses.
  Output run(const std::set<int>& pids, Clock::duration patience);

 private:
  class Worker;

  const bpf_program* program_;
  std::map<int, std::shared_ptr<Worker>> left_behind_;
};

}  // namespace hugeward
