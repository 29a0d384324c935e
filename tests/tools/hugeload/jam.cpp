// The command that keeps everybody from taking the process's mmap lock.

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "command.hpp"

namespace hugeload {
namespace {

/// One thread fills memory, and has the lock for reading meanwhile. This one then waits to get it
/// for writing, and every later reader has to wait behind it. The first thread has the lowest
/// priority. With `hold`, a third one takes the CPU from it until somebody raises that.
Reply jam(const Command& command) {
  const std::size_t bytes = command.number(0) * kOrdinaryPage;
  const bool hold = command.flag("hold");
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(sched_getcpu(), &here);
  check(sched_setaffinity(0, sizeof here, &here));
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  void* area = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  check(reinterpret_cast<long>(area));
  madvise(area, bytes, MADV_NOHUGEPAGE);

  std::atomic<bool> jammed = false;
  std::thread spinner([&] {
    jammed.wait(false);
    while (hold && jammed) {
    }
  });
  std::thread filler([&] {
    const sched_param none{};
    sched_setscheduler(0, SCHED_IDLE, &none);
    madvise(area, bytes, MADV_POPULATE_WRITE);
  });
  for (unsigned char begun = 0; begun == 0; mincore(area, 1, &begun)) {
    usleep(1000);
  }
  jammed = true;
  jammed.notify_one();
  munmap(area, bytes);
  jammed = false;
  spinner.join();
  filler.join();
  return {};
}

}  // namespace

std::vector<Verb> jam_verbs() {
  return {{"jam PAGES [hold]            keep the mmap lock while filling 4Ki pages", jam}};
}

}  // namespace hugeload
