#pragma once

#include <string>

#include "enforce/runtime_file.hpp"
#include "model/units.hpp"

namespace hugeward {

// The period after `hugeward release` in which nothing is held. It is kept in a file.
class Grace {
 public:
  Grace(const HostPaths& paths, const std::string& runtime_dir)
      : file_(paths, runtime_dir, "grace") {}

  const std::string& directory() const { return file_.directory(); }

  // In the past if there is none. Throws if it cannot be read.
  Instant end() const;
  // Never shortens it. Throws if it cannot be written.
  void extend_to(Instant time) const;

 private:
  RuntimeFile file_;
};

}  // namespace hugeward
