#include "cli/traced_command.hpp"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {

TracedCommand::TracedCommand(std::vector<std::string> arguments, bool aside) {
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& word) { return word.data(); });
  // A daemon that its parent leaves behind becomes our child, so its end is seen too.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // If we inherited SIGCHLD as ignored, the kernel would discard the exit status of children.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));

  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (aside) {
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  }
  const int error = posix_spawnp(&pid_, argv.front(), &actions, &attributes, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw Error("cannot run {}: {}", printable(arguments.front()), errno_text(error));
  }
}

bool TracedCommand::ended() {
  constexpr int kKilledBy = 128;
  while (true) {
    int status = 0;
    const pid_t child = ::waitpid(-1, &status, WNOHANG);
    if (child <= 0) {
      return child < 0;
    }
    if (child == pid_) {
      status_ = WIFSIGNALED(status) ? kKilledBy + WTERMSIG(status) : WEXITSTATUS(status);
    }
  }
}

}  // namespace hugeward
