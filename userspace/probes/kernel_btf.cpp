#include "probes/kernel_btf.hpp"

#include <bpf/btf.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {

KernelBtf::KernelBtf(const std::string& path) : types_(btf__parse_raw(path.c_str()), btf__free) {
  if (!types_) {
    throw Error("cannot read the kernel's BTF in {}: {}", path,
                errno == ENOENT ? "the kernel was built without it" : errno_text());
  }
  for (const unsigned id : std::views::iota(1U, btf__type_cnt(types_.get()))) {
    if (const btf_type* type = btf__type_by_id(types_.get(), id); btf_is_func(type)) {
      functions_.push_back({btf__name_by_offset(types_.get(), type->name_off), type->type});
    }
  }
}

std::string KernelBtf::name_of_type(unsigned id) const {
  // Null for void.
  const auto resolve = [&](unsigned alias) {
    const int resolved = btf__resolve_type(types_.get(), alias);
    return resolved > 0 ? btf__type_by_id(types_.get(), resolved) : nullptr;
  };
  const btf_type* type = resolve(id);
  if (type == nullptr) {
    return "void";
  }
  if (btf_is_ptr(type)) {
    const btf_type* target = resolve(type->type);
    return target != nullptr && btf_is_struct(target) && target->name_off != 0
               ? fmt::format("{}*", btf__name_by_offset(types_.get(), target->name_off))
               : "void*";
  }
  switch (btf__resolve_size(types_.get(), id)) {
    case 1:
      return "bool";
    case 2:
      return "short";
    case 4:
      return "int";
    case 8:
      return "long";
    default:
      return "struct";
  }
}

std::optional<std::string> KernelBtf::signature_of(std::string_view name) const {
  const auto function = std::ranges::find(functions_, name, &Function::name);
  if (function == functions_.end()) {
    return std::nullopt;
  }
  const btf_type* prototype = btf__type_by_id(types_.get(), function->prototype);
  std::string signature;
  for (const btf_param& parameter : std::span(btf_params(prototype), btf_vlen(prototype))) {
    signature += name_of_type(parameter.type) + " ";
  }
  return signature + "-> " + name_of_type(prototype->type);
}

bool KernelBtf::has_member(const char* type_name, std::string_view member_name) const {
  const int id = btf__find_by_name_kind(types_.get(), type_name, BTF_KIND_STRUCT);
  if (id < 0) {
    return false;
  }
  const btf_type* type = btf__type_by_id(types_.get(), id);
  return std::ranges::any_of(
      std::span(btf_members(type), btf_vlen(type)), [&](const btf_member& member) {
        return member_name == btf__name_by_offset(types_.get(), member.name_off);
      });
}

// Linux 6.1 and RHEL 9.3 gave BPF an allocator of its own, and cgroups pointers to their ancestors
// in place of ids. Without that allocator, merely loading the programs makes the kernel WARN.
bool KernelBtf::is_new_enough() const {
  return has_member("bpf_mem_alloc", "cache") && !has_member("cgroup", "ancestor_ids");
}

bool KernelBtf::fits(std::string_view signature, std::string_view pattern) {
  const auto is_allowed = [](std::string_view type, std::string_view allowed) {
    return (allowed == "_" && type != "->") || std::ranges::contains(split(allowed, '|'), type);
  };
  return pattern.empty() ||
         std::ranges::equal(split(signature, ' '), split(pattern, ' '), is_allowed);
}

}  // namespace hugeward
