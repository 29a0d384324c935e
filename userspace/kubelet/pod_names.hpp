#pragma once

#include <string>
#include <unordered_map>

#include "kubelet/cgroup_names.hpp"
#include "kubelet/files.hpp"

namespace hugeward {

// Finds the names of pods and containers without the API server. It uses the names of the kubelet's
// log files, or else the container's OCI configuration.
class PodNames {
 public:
  explicit PodNames(std::string rootfs);

  void set_logs_directory(const std::string& path);

  // Names that are not known yet stay empty.
  Workload name(CgroupIdentity identity);

 private:
  // A directory's entries, indexed by the uid or id at the end of their names. The directory is
  // listed again only after it has changed.
  struct Index {
    RootedPath directory;
    char separator = 0;
    Stamp stamp;
    std::unordered_map<std::string, std::string> entries;

    const std::string* find(const std::string& key);
  };

  void name_from_runtime(Workload& workload, const std::string& id) const;

  std::string rootfs_;
  Index pods_;        // <namespace>_<pod>_<uid>
  Index containers_;  // <pod>_<namespace>_<container>-<id>.log
};

}  // namespace hugeward
