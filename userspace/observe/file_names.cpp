#include "observe/file_names.hpp"

#include <climits>

namespace hugeward {

FileNames::FileNames(const std::vector<HugetlbfsFile>& files, const HostPaths& paths)
    : mounts_(paths) {
  for (const HugetlbfsFile& file : files) {
    if (file.kind == FileKind::directory) {
      directories_.emplace(file.entry, &file);
    }
  }
}

std::string FileNames::inner_path(const HugetlbfsFile& file) const {
  std::string path;
  // A rename during the walk can make a circle.
  for (const HugetlbfsFile* step = &file; step->parent != step->entry && path.size() < PATH_MAX;) {
    path.insert(0, "/" + step->name);
    const auto parent = directories_.find(step->parent);
    if (parent == directories_.end()) {
      break;
    }
    step = parent->second;
  }
  return path;
}

std::optional<Location> FileNames::locate(const HugetlbfsFile& file, bool to_remove) {
  return mounts_.locate(file.device, inner_path(file),
                        to_remove ? std::optional<ino_t>(file.number) : std::nullopt);
}

std::string FileNames::path(const HugetlbfsFile& file,
                            const std::optional<Location>& location) const {
  return location ? location->path : "hugetlbfs:" + inner_path(file);
}

std::optional<std::string> family_of(const HugetlbfsFile& file, std::string_view path) {
  const std::size_t stem = path.find_last_not_of("0123456789-") + 1;
  if (file.used + file.promised != 1 || path.empty()) {
    return std::nullopt;
  }
  return std::string(path.substr(0, stem)) + (stem < path.size() ? "*" : "");
}

}  // namespace hugeward
