// The commands that work on files, SysV segments and mappings.

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <linux/udmabuf.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>

#include "command.hpp"

namespace hugeload {
namespace {

struct Pages {
  char* start;
  long count;
  std::size_t size;

  char* at(long page) const { return start + page * size; }
  std::size_t bytes() const { return count * size; }
};

std::vector<Pages> mappings;
sigjmp_buf after_sigbus;

Reply remember(void* start, long count, std::size_t size) {
  const long address = check(reinterpret_cast<long>(start));
  mappings.push_back({static_cast<char*>(start), count, size});
  return field("mapping", static_cast<long>(mappings.size()) - 1) + field("address", address);
}

/// The pages that the mapping's number and the RANGE name.
Pages range(const Command& command) {
  const auto number = static_cast<std::size_t>(command.number(0));
  if (number >= mappings.size()) {
    reject("no mapping " + command.word(0));
  }
  const Pages& all = mappings[number];
  const long first = command.option("first", 0L);
  const long count = command.option("count", all.count - first);
  if (first < 0 || count < 0 || first + count > all.count) {
    reject("the range is outside the mapping");
  }
  return {all.at(first), count, all.size};
}

int descriptor(const Command& command) { return static_cast<int>(command.number(0)); }

long page_size_of(int fd) {
  struct statfs filesystem{};
  check(fstatfs(fd, &filesystem));
  return filesystem.f_bsize;
}

Reply open_file(const Command& command) {
  return field("fd", check(open(command.word(0).c_str(), O_RDWR | O_CREAT, 0600)));
}

Reply make_memfd(const Command& command) {
  return field(
      "fd", check(memfd_create(command.option("name", "hugeload").c_str(),
                               MFD_HUGETLB | MFD_ALLOW_SEALING | size_bits(command.page_size()))));
}

Reply truncate_file(const Command& command) {
  const int fd = descriptor(command);
  check(ftruncate(fd, command.number(1) * page_size_of(fd)));
  return {};
}

Reply allocate_file(const Command& command) {
  const int fd = descriptor(command);
  const long size = page_size_of(fd);
  check(fallocate(fd, command.flag("punch") ? FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE : 0,
                  command.option("first", 0L) * size, command.number(1) * size));
  return {};
}

Reply close_file(const Command& command) {
  check(close(descriptor(command)));
  return {};
}

Reply unlink_file(const Command& command) {
  check(unlink(command.word(0).c_str()));
  return {};
}

Reply make_segment(const Command& command) {
  const std::size_t size = command.page_size();
  const int flags = IPC_CREAT | 0600 | SHM_HUGETLB | size_bits(size) |
                    (command.flag("noreserve") ? SHM_NORESERVE : 0);
  const auto key = static_cast<key_t>(command.option("key", IPC_PRIVATE));
  return field("id", check(shmget(key, command.number(0) * size, flags)));
}

Reply attach_segment(const Command& command) {
  shmid_ds segment{};
  check(shmctl(descriptor(command), IPC_STAT, &segment));
  const std::size_t size = command.page_size();
  return remember(shmat(descriptor(command), nullptr, 0),
                  static_cast<long>(segment.shm_segsz / size), size);
}

Reply remove_segment(const Command& command) {
  check(shmctl(descriptor(command), IPC_RMID, nullptr));
  return {};
}

Reply map(const Command& command) {
  const auto fd = static_cast<int>(command.option("fd", -1));
  const long size = fd < 0 ? static_cast<long>(command.page_size()) : page_size_of(fd);
  int flags = (command.flag("shared") ? MAP_SHARED : MAP_PRIVATE) |
              (command.flag("noreserve") ? MAP_NORESERVE : 0) |
              (command.flag("populate") ? MAP_POPULATE : 0);
  if (fd < 0) {
    flags |= MAP_ANONYMOUS | (size == kOrdinaryPage ? 0 : MAP_HUGETLB | size_bits(size));
  }
  const int access = PROT_READ | (command.flag("readonly") ? 0 : PROT_WRITE);
  const long count = command.number(0);
  return remember(
      mmap(nullptr, count * size, access, flags, fd, command.option("first", 0L) * size), count,
      size);
}

Reply unmap(const Command& command) {
  const Pages pages = range(command);
  check(munmap(pages.start, pages.bytes()));
  return {};
}

Reply touch(const Command& command) {
  const Pages pages = range(command);
  const bool read_only = command.flag("read");
  static volatile long reached;
  void (*const recover)(int) = [](int) { siglongjmp(after_sigbus, 1); };
  std::signal(SIGBUS, command.flag("fatal") ? SIG_DFL : recover);
  if (sigsetjmp(after_sigbus, 1) != 0) {
    throw Failure{"sigbus" + field("page", command.option("first", 0L) + reached)};
  }
  for (long page = 0; page < pages.count; ++page) {
    reached = page;
    volatile char* byte = pages.at(page);
    if (read_only) {
      [[maybe_unused]] const char seen = *byte;
    } else {
      *byte = 1;
    }
  }
  return {};
}

template <int Advice>
Reply advise(const Command& command) {
  const Pages pages = range(command);
  check(madvise(pages.start, pages.bytes(), Advice));
  return {};
}

int register_for_missing_pages(const Pages& pages, std::uint64_t features) {
  const auto fd = static_cast<int>(check(syscall(SYS_userfaultfd, 0)));
  uffdio_api api{.api = UFFD_API, .features = features};
  check(ioctl(fd, UFFDIO_API, &api));
  uffdio_register request{.range = {reinterpret_cast<std::uintptr_t>(pages.start), pages.bytes()},
                          .mode = UFFDIO_REGISTER_MODE_MISSING};
  check(ioctl(fd, UFFDIO_REGISTER, &request));
  return fd;
}

Reply refuse_missing_pages(const Command& command) {
  register_for_missing_pages(range(command), UFFD_FEATURE_SIGBUS);
  return {};
}

Reply copy_pages_in(const Command& command) {
  const Pages pages = range(command);
  const int fd = register_for_missing_pages(pages, 0);
  const std::vector<char> source(pages.size);
  int error = 0;
  for (long page = 0; page < pages.count && error == 0; ++page) {
    uffdio_copy copy{.dst = reinterpret_cast<std::uintptr_t>(pages.at(page)),
                     .src = reinterpret_cast<std::uintptr_t>(source.data()),
                     .len = pages.size};
    error = ioctl(fd, UFFDIO_COPY, &copy) == 0 ? 0 : errno;
  }
  close(fd);
  errno = error;
  check(error == 0 ? 0 : -1);
  return {};
}

Reply pin_in_pipe(const Command& command) {
  const Pages pages = range(command);
  std::array<int, 2> ends{};
  check(pipe(ends.data()));
  for (long page = 0; page < pages.count; ++page) {
    const iovec first_byte{pages.at(page), 1};
    check(vmsplice(ends[1], &first_byte, 1, SPLICE_F_NONBLOCK));
  }
  return {};
}

Reply give_to_driver(const Command& command) {
  const int fd = descriptor(command);
  check(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
  const udmabuf_create request{.memfd = static_cast<__u32>(fd),
                               .size = static_cast<__u64>(command.number(1) * page_size_of(fd))};
  const auto device = static_cast<int>(check(open("/dev/udmabuf", O_RDWR)));
  return field("fd", check(ioctl(device, UDMABUF_CREATE, &request)));
}

Reply bind_pages(const Command& command) {
  const Pages pages = range(command);
  const int mode = policy_mode(command.word(1));
  const unsigned long nodes = mode == MPOL_DEFAULT ? 0 : node_mask(command.word(2));
  check(syscall(SYS_mbind, pages.start, pages.bytes(), mode, &nodes, kNodeMaskBits,
                command.flag("move") ? MPOL_MF_MOVE_ALL | MPOL_MF_STRICT : 0));
  return {};
}

Reply list_nodes(const Command& command) {
  const Pages pages = range(command);
  Reply reply = " nodes=";
  for (long page = 0; page < pages.count; ++page) {
    void* address = pages.at(page);
    int node = 0;
    check(syscall(SYS_move_pages, 0, 1, &address, nullptr, &node, 0));
    reply += page == 0 ? "" : ",";
    reply += node < 0 ? "-" : std::to_string(node);
  }
  return reply;
}

}  // namespace

std::vector<Verb> memory_verbs() {
  return {
      {"open PATH                   -> fd=", open_file},
      {"memfd [size=] [name=]       -> fd=", make_memfd},
      {"truncate FD PAGES", truncate_file},
      {"fallocate FD PAGES [first=] [punch]", allocate_file},
      {"close FD", close_file},
      {"unlink PATH", unlink_file},
      {"shmget PAGES [size=] [key=] [noreserve] -> id=", make_segment},
      {"shmat ID [size=]            -> mapping= address=", attach_segment},
      {"shmrm ID", remove_segment},
      {"map PAGES [size= | fd= [first=]] [shared] [noreserve] [populate] [readonly] -> mapping= "
       "address=",
       map},
      {"unmap MAPPING RANGE", unmap},
      {"touch MAPPING RANGE [read] [fatal]", touch},
      {"populate MAPPING RANGE      MADV_POPULATE_WRITE", advise<MADV_POPULATE_WRITE>},
      {"discard MAPPING RANGE       MADV_DONTNEED", advise<MADV_DONTNEED>},
      {"poison MAPPING RANGE        MADV_HWPOISON", advise<MADV_HWPOISON>},
      {"userfault MAPPING RANGE     a missing page is SIGBUS", refuse_missing_pages},
      {"copy MAPPING RANGE          fill the pages with UFFDIO_COPY", copy_pages_in},
      {"splice MAPPING RANGE        pin up to 16 pages in a pipe", pin_in_pipe},
      {"udmabuf FD PAGES            let a driver take a memfd's pages -> fd=", give_to_driver},
      {"mbind MAPPING MODE [NODES] RANGE [move]", bind_pages},
      {"nodes MAPPING RANGE         -> nodes=0,0,1,- with - for no page", list_nodes},
  };
}

}  // namespace hugeload
