// The commands that act on the process itself, such as setting its memory policy.

#include <fcntl.h>
#include <grp.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <future>
#include <thread>

#include "command.hpp"

namespace hugeload {
namespace {

Reply join(const Command& command) {
  const auto procs =
      static_cast<int>(check(open((command.word(0) + "/cgroup.procs").c_str(), O_WRONLY)));
  check(write(procs, "0", 1));
  close(procs);
  return {};
}

Reply pin(const Command& command) {
  const std::string links = "/sys/devices/system/node/node" + command.word(0) + "/cpu";
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (long cpu = sysconf(_SC_NPROCESSORS_CONF); cpu-- > 0;) {
    if (access((links + std::to_string(cpu)).c_str(), F_OK) == 0) {
      CPU_SET(cpu, &cpus);
    }
  }
  check(sched_setaffinity(0, sizeof cpus, &cpus));
  return {};
}

Reply set_policy(const Command& command) {
  const int mode = policy_mode(command.word(0));
  const unsigned long nodes = mode == MPOL_DEFAULT ? 0 : node_mask(command.word(1));
  check(syscall(SYS_set_mempolicy, mode, &nodes, kNodeMaskBits));
  return {};
}

Reply migrate(const Command& command) {
  const unsigned long from = node_mask(command.word(0));
  const unsigned long to = node_mask(command.word(1));
  return field("stuck", check(syscall(SYS_migrate_pages, 0, kNodeMaskBits, &from, &to)));
}

Reply set_comm(const Command& command) {
  check(prctl(PR_SET_NAME, command.word(0).c_str()));
  return {};
}

/// The child answers on the socket, beginning with its reply to this command.
Reply fork_driven(const Command& command) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  command.word(0).copy(address.sun_path, sizeof address.sun_path - 1);
  const auto channel = static_cast<int>(check(socket(AF_UNIX, SOCK_STREAM, 0)));
  check(connect(channel, reinterpret_cast<const sockaddr*>(&address), sizeof address));
  std::signal(SIGCHLD, SIG_IGN);
  const long child = check(fork());
  if (child == 0) {
    dup2(channel, STDIN_FILENO);
    dup2(channel, STDOUT_FILENO);
  }
  close(channel);
  return field("pid", child == 0 ? getpid() : child);
}

Reply adopt(const Command& command) {
  const auto other = static_cast<int>(check(syscall(SYS_pidfd_open, command.number(0), 0)));
  const long fd = check(syscall(SYS_pidfd_getfd, other, command.number(1), 0));
  close(other);
  return field("fd", fd);
}

Reply repeat(const Command& command) {
  const Command repeated = command.from(1);
  long failed = 0;
  for (long round = command.number(0); round > 0; --round) {
    try {
      run(repeated);
    } catch (const Failure& failure) {
      if (failure.reply.starts_with("invalid")) {
        throw;
      }
      ++failed;
    }
  }
  return field("failed", failed);
}

Reply run_in_thread(const Command& command) {
  std::packaged_task<Reply()> task([inner = command.from(0)] { return run(inner); });
  std::future<Reply> reply = task.get_future();
  std::thread([task = std::move(task)]() mutable {
    task();
    pause();
  }).detach();
  return reply.get();
}

Reply become_user(const Command& command) {
  check(setgroups(0, nullptr));
  check(setgid(command.number(0)));
  check(setuid(command.number(0)));
  return {};
}

Reply visit_cgroups(const Command& command) {
  const Command inner = command.from(2);
  for (long number = command.number(1); number > 0; --number) {
    const std::string folder = command.word(0) + "/" + std::to_string(number);
    mkdir(folder.c_str(), 0755);
    join(Command("join " + folder));
    try {
      run(inner);
    } catch (const Failure&) {
      // Being refused may be what is wanted.
    }
  }
  return {};
}

Reply wait_for_signal(const Command& /*command*/) {
  pause();
  return {};
}

}  // namespace

std::vector<Verb> process_verbs() {
  return {
      {"join CGROUP_FOLDER", join},
      {"pin NODE                    run on that node's CPUs", pin},
      {"policy MODE [NODES]         set_mempolicy", set_policy},
      {"migrate NODES NODES         migrate_pages -> stuck=", migrate},
      {"comm NAME", set_comm},
      {"fork SOCKET                 the child takes its commands there -> pid=", fork_driven},
      {"adopt PID FD                take a copy of another process's descriptor -> fd=", adopt},
      {"repeat TIMES COMMAND        -> failed=", repeat},
      {"thread COMMAND              run it in a new thread, which stays", run_in_thread},
      {"user ID", become_user},
      {"visit FOLDER COUNT COMMAND  run it once in each of COUNT new cgroups", visit_cgroups},
      {"wait                        until killed", wait_for_signal},
  };
}

}  // namespace hugeload
