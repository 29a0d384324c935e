#include "model/failure.hpp"

#include <utility>

namespace hugeward {

std::string_view name_of(Cause cause) {
  constexpr std::array<std::string_view, kCauses.size()> kNames{
      "unknown",         "node_exhausted", "pool_exhausted", "cgroup_limit",
      "mount_quota",     "memory_limit",   "copy_on_write",  "past_end_of_file",
      "hardware_poison", "guard",          "shm_setting"};
  return kNames.at(std::to_underlying(cause));
}

std::string_view name_of(Operation operation) {
  constexpr std::array kNames{"fault",       "mmap",   "shmget", "fallocate",
                              "userfaultfd", "driver", "fork"};
  return kNames.at(std::to_underlying(operation));
}

std::string_view name_of(Outcome outcome) {
  constexpr std::array kNames{"none",  "SIGBUS", "ENOMEM", "ENOSPC",
                              "EPERM", "EINVAL", "EEXIST", "EFAULT"};
  return kNames.at(std::to_underlying(outcome));
}

}  // namespace hugeward
