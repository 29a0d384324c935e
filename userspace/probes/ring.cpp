#include "probes/ring.hpp"

#include <bpf/libbpf.h>

#include <utility>

#include "model/error.hpp"

namespace hugeward {

Ring::Ring(int map_fd)
    : ring_(ring_buffer__new(map_fd, copy_record, this, nullptr), ring_buffer__free) {
  if (!ring_) {
    throw Error("cannot map the event ring: {}", errno_text());
  }
}

int Ring::fd() const { return ring_buffer__epoll_fd(ring_.get()); }

// Only copies, so that no exception has to cross libbpf. An error is its only way to stop.
int Ring::copy_record(void* ring, void* data, std::size_t size) {
  constexpr std::size_t kMostRecords = 16384;
  auto& batch = static_cast<Ring*>(ring)->batch_;
  batch.emplace_back(static_cast<const char*>(data), size);
  return batch.size() < kMostRecords ? 0 : -EAGAIN;
}

std::vector<std::string> Ring::drain() {
  if (const int result = ring_buffer__consume(ring_.get()); result < 0 && result != -EAGAIN) {
    throw Error("cannot read the event ring: {}", errno_text(-result));
  }
  return std::exchange(batch_, {});
}

}  // namespace hugeward
