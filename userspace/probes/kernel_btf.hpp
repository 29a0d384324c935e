#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct btf;

namespace hugeward {

// The kernel's description of its own functions. Its version says little, as distributions
// backport.
class KernelBtf {
 public:
  // Throws if the file is missing or cannot be parsed.
  explicit KernelBtf(const std::string& path);

  // The function's arguments and result, as in "inode* long bool -> int". A pointer goes by the
  // struct that it points to, and anything else by its size: long, int, short, bool or void.
  std::optional<std::string> signature_of(std::string_view name) const;

  // Whether the programs can be loaded without harm.
  bool is_new_enough() const;

  // In `pattern`, "_" stands for any type and "a|b" for either. An empty one fits every signature.
  static bool fits(std::string_view signature, std::string_view pattern);

 private:
  struct Function {
    std::string_view name;
    unsigned prototype;
  };

  bool has_member(const char* type_name, std::string_view member_name) const;
  std::string name_of_type(unsigned id) const;

  std::unique_ptr<btf, void (*)(btf*)> types_;
  // libbpf would go through all of the kernel's types for each name.
  std::vector<Function> functions_;
};

}  // namespace hugeward
