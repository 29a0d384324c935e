#include "probes/iterator.hpp"

#include <bpf/bpf.h>

#include <array>

#include "model/error.hpp"

namespace hugeward {

Fd open_iterator(int program, int pid) {
  bpf_iter_link_info process{};
  process.task.pid = pid;
  bpf_link_create_opts options{};
  options.sz = sizeof(options);
  options.iter_info = &process;
  options.iter_info_len = sizeof(process);
  const Fd link(bpf_link_create(program, 0, BPF_TRACE_ITER, &options));
  Fd iterator(link ? bpf_iter_create(link.get()) : -1);
  if (!iterator) {
    throw Error("cannot create a BPF iterator: {}", errno_text());
  }
  return iterator;
}

std::string read_iterator(const Fd& iterator) {
  std::string bytes;
  std::array<char, 16384> block;  // NOLINT(*-member-init): filled by read
  while (const auto got = ::read(iterator.get(), block.data(), block.size())) {
    if (got > 0) {
      bytes.append(block.data(), got);
    } else if (errno != EAGAIN && errno != EINTR) {
      throw Error("cannot read a BPF iterator: {}", errno_text());
    }
  }
  return bytes;
}

}  // namespace hugeward
