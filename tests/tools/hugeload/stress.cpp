// A loop that takes pages and is refused, and counts both.

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>

#include "command.hpp"

namespace hugeload {
namespace {

/// Meant for a cgroup whose limit is one page. With `fifo` it preempts the others whenever it
/// wakes.
Reply stress(const Command& command) {
  const std::size_t size = command.page_size();
  const bool fifo = command.flag("fifo");
  if (const sched_param priority{10}; fifo) {
    check(sched_setscheduler(0, SCHED_FIFO, &priority));
  }
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | size_bits(size);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(command.number(0));
  const long pages_per_round = command.number(1);
  const long refusals_per_round = command.number(2);
  const auto nap = [fifo] { return fifo && usleep(2000) == 0; };
  long pages = 0;
  long refusals = 0;
  while (std::chrono::steady_clock::now() < end) {
    void* start = mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, -1, 0);
    check(reinterpret_cast<long>(start));
    for (long round = 0; round < pages_per_round; ++round) {
      madvise(start, size, MADV_DONTNEED);
      ++(madvise(start, size, MADV_POPULATE_WRITE) == 0 ? pages : refusals);
      nap();
    }
    for (long round = 0; round < refusals_per_round; round += 2) {
      refusals += madvise(static_cast<char*>(start) + size, size, MADV_POPULATE_WRITE) == 0 ? 0 : 1;
      refusals += mmap(nullptr, size << 16, PROT_READ, flags, -1, 0) == MAP_FAILED ? 1 : 0;
      nap();
    }
    munmap(start, 2 * size);
  }
  return field("pages", pages) + field("refusals", refusals);
}

}  // namespace

std::vector<Verb> stress_verbs() {
  return {
      {"stress SECONDS PAGES REFUSALS [fifo]  so many in each round -> pages= refusals=", stress}};
}

}  // namespace hugeload
