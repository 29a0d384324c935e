#include "enforce/enforcer_lock.hpp"

#include <sys/file.h>
#include <sys/stat.h>

#include "model/workload.hpp"

namespace hugeward {

EnforcerLock::EnforcerLock(const Cgroupfs& cgroupfs)
    : path_(cgroupfs.directory(CgroupLayout::kHeld)) {
  if (!cgroupfs.mounted()) {
    throw Error("cgroupfs is not mounted at {}", cgroupfs.directory("/"));
  }
  // An agent that is just stopping removes the directory.
  while (!stands()) {
    if (::mkdir(path_.c_str(), S_IRWXU | S_IXGRP | S_IXOTH) != 0 && errno != EEXIST) {
      throw Error("cannot make {}: {}", path_, errno_text());
    }
    directory_ = open_to_read(path_);
    if (directory_ ? ::flock(directory_.get(), LOCK_EX | LOCK_NB) == 0 : errno == ENOENT) {
      continue;
    }
    if (errno == EWOULDBLOCK) {
      throw AnotherEnforcer("another agent is enforcing on this machine; stop it first");
    }
    throw Error("cannot lock {}: {}", path_, errno_text());
  }
}

EnforcerLock::~EnforcerLock() {
  if (stands()) {
    ::rmdir(path_.c_str());
  }
}

bool EnforcerLock::stands() const {
  struct stat locked{};
  struct stat named{};
  return directory_ && ::fstat(directory_.get(), &locked) == 0 &&
         ::stat(path_.c_str(), &named) == 0 && locked.st_ino == named.st_ino;
}

}  // namespace hugeward
