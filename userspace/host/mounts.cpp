#include "host/mounts.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <charconv>

#include "host/file.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

// Decodes the \ooo escapes that the kernel uses for white space and backslashes. "/" becomes "", so
// that callers can append a path.
std::string mount_path(std::string_view field) {
  std::string path;
  while (!field.empty()) {
    auto byte = static_cast<unsigned char>(field.front());
    const bool escaped = byte == '\\' && field.size() >= 4;
    if (escaped) {
      std::from_chars(&field[1], &field[1] + 3, byte, 8);
    }
    path += static_cast<char>(byte);
    field.remove_prefix(escaped ? 4 : 1);
  }
  return path == "/" ? "" : path;
}

bool leads_to(const std::string& path, dev_t device, ino_t inode) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && status.st_dev == device && status.st_ino == inode;
}

}  // namespace

std::vector<Mount> parse_hugetlbfs_mounts(std::string_view mountinfo) {
  std::vector<Mount> mounts;
  for (const std::string_view line : split(mountinfo, '\n')) {
    if (!line.contains(" - hugetlbfs ")) {
      continue;
    }
    const auto fields = split(line, ' ');
    const auto numbers = split(fields.at(2), ':');
    if (fields.size() > 5 && numbers.size() == 2) {
      mounts.push_back(
          {makedev(parse_integer(numbers[0]).value_or(0), parse_integer(numbers[1]).value_or(0)),
           mount_path(fields[3]), mount_path(fields[4]), fields[5].starts_with("rw")});
    }
  }
  return mounts;
}

bool HugetlbfsMounts::read_next_namespace() {
  constexpr std::size_t kMountinfoLimit = std::size_t{64} << 20;
  if (!residents_) {
    residents_ = find_residents(paths_, "mnt");
  }
  if (read_ == residents_->size()) {
    return false;
  }
  const Resident& resident = (*residents_)[read_++];
  const auto text = read_file(resident.directory + "/mountinfo", kMountinfoLimit);
  for (const Mount& mount : parse_hugetlbfs_mounts(text.value_or(""))) {
    by_device_[mount.device].push_back({mount, resident});
  }
  return true;
}

std::optional<Location> HugetlbfsMounts::locate(dev_t device, const std::string& inner,
                                                std::optional<ino_t> inode) {
  const std::vector<Seen>& mounts = by_device_[device];
  std::optional<Location> first;
  for (std::size_t index = 0;; ++index) {
    while (index == mounts.size()) {
      if (!read_next_namespace()) {
        return first;
      }
    }
    const auto& [mount, resident] = mounts[index];
    if (inner != mount.root && !inner.starts_with(mount.root + "/")) {
      continue;
    }
    Location location{mount.point + inner.substr(mount.root.size()), mount.point,
                      "/proc/" + std::to_string(resident.pid) + "/root"};
    if (inode && mount.writable) {
      const bool direct = resident.ours && leads_to(location.path, device, *inode);
      location.removable =
          direct || leads_to(resident.directory + "/root" + location.path, device, *inode);
      location.way_in = direct ? "" : location.way_in;
    } else if (resident.ours) {
      location.way_in.clear();
    }
    if (!inode || location.removable) {
      return location;
    }
    first = first.value_or(location);
  }
}

}  // namespace hugeward
