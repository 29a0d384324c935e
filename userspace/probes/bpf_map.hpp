#pragma once

#include <bpf/libbpf.h>

#include <optional>
#include <utility>
#include <vector>

#include "model/error.hpp"

namespace hugeward {

// A typed view of a BPF map. libbpf checks the types' sizes. An error that is not part of a
// function's result is thrown.
template <typename Key, typename Value>
class BpfMap {
 public:
  explicit BpfMap(const bpf_map* map) : map_(map) {}

  std::optional<Value> find(const Key& key) const {
    Value value{};
    const int result = bpf_map__lookup_elem(map_, &key, sizeof(key), &value, sizeof(value), 0);
    return succeeded(result, ENOENT) ? std::optional(value) : std::nullopt;
  }

  // For an array, in which every index has a value.
  Value at(const Key& key) const {
    Value value{};
    succeeded(bpf_map__lookup_elem(map_, &key, sizeof(key), &value, sizeof(value), 0));
    return value;
  }

  // Reads and erases in one step.
  std::optional<Value> take(const Key& key) const {
    Value value{};
    const int result =
        bpf_map__lookup_and_delete_elem(map_, &key, sizeof(key), &value, sizeof(value), 0);
    return succeeded(result, ENOENT) ? std::optional(value) : std::nullopt;
  }

  void set(const Key& key, const Value& value) const { succeeded(update(key, value, BPF_ANY)); }

  // Leaves an existing value as it is. Returns false if the map is full.
  [[nodiscard]] bool add(const Key& key, const Value& value) const {
    const int result = update(key, value, BPF_NOEXIST);
    return result == -EEXIST || succeeded(result, E2BIG);
  }

  void erase(const Key& key) const {
    succeeded(bpf_map__delete_elem(map_, &key, sizeof(key), 0), ENOENT);
  }

  // Key by key: the maps are mostly empty, and a batch pays far more for each empty bucket.
  std::vector<std::pair<Key, Value>> entries() const {
    std::vector<std::pair<Key, Value>> found;
    Key key{};
    for (const Key* last = nullptr;
         succeeded(bpf_map__get_next_key(map_, last, &key, sizeof(key)), ENOENT); last = &key) {
      if (const auto value = find(key)) {
        found.emplace_back(key, *value);
      }
    }
    return found;
  }

 private:
  int update(const Key& key, const Value& value, __u64 flags) const {
    return bpf_map__update_elem(map_, &key, sizeof(key), &value, sizeof(value), flags);
  }

  bool succeeded(int result, int expected_error = 0) const {
    if (result < 0 && result != -expected_error) {
      throw Error("cannot use the BPF map {}: {}", bpf_map__name(map_), errno_text(-result));
    }
    return result == 0;
  }

  const bpf_map* map_;
};

}  // namespace hugeward
