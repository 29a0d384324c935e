#include "probes/kernel_btf.hpp"

#include <bpf/btf.h>

#include <array>
#include <cstring>
#include <vector>

#include "host/file.hpp"
#include "model/error.hpp"

namespace hugeward {
namespace {

// Rules out most names by their first bytes, for far less than a hash of them costs.
template <typename Word>
class NameSieve {
 public:
  void add(const std::string& name) {
    if (name.size() + 1 < sizeof(Word)) {
      seen_.fill(true);
    } else {
      seen_.at(slot_of(name.c_str())) = true;
    }
  }

  // The text begins with the name and its NUL.
  bool may_have(std::string_view text) const {
    return text.size() < sizeof(Word) || seen_.at(slot_of(text.data()));
  }

 private:
  static constexpr int kSlotBits = 12;

  static std::size_t slot_of(const char* text) {
    Word start = 0;
    std::memcpy(&start, text, sizeof(start));
    return start * std::uint64_t{0x9e3779b97f4a7c15} >> (64 - kSlotBits);
  }

  std::array<bool, 1U << kSlotBits> seen_{};
};

// All the names, each ended by a NUL.
std::string_view string_section(const btf& types) {
  __u32 size = 0;
  const auto* header = static_cast<const btf_header*>(btf__raw_data(&types, &size));
  return {btf__str_by_offset(&types, 0), header->str_len};
}

}  // namespace

KernelBtf::KernelBtf(const std::string& path, const WantedNames& wanted)
    : types_(btf__parse_raw(path.c_str()), btf__free) {
  if (!types_) {
    throw Error("cannot read the kernel's BTF in {}: {}", path,
                errno == ENOENT ? "the kernel was built without it" : errno_text());
  }
  NameSieve<std::uint64_t> function_sieve;
  NameSieve<std::uint32_t> type_sieve;
  for (const std::string_view name : wanted.types) {
    type_sieve.add(std::string(name));
  }
  for (const Probe& probe : probe_table()) {
    for (const KernelFunction& function : probe.functions) {
      functions_.emplace(function.name, 0);
      function_sieve.add(function.name);
      type_sieve.add(function.name);  // a typedef stands for a tracepoint
    }
  }
  // One pass for all names: libbpf's own search takes one for each.
  std::vector<std::uint32_t> type_ids;
  const btf* types = types_.get();
  const std::string_view names = string_section(*types);
  for (std::uint32_t id = 1, end = btf__type_cnt(types); id < end; ++id) {
    const btf_type* type = btf__type_by_id(types, id);
    if (type->name_off == 0 || type->name_off >= names.size()) {
      continue;
    }
    const std::string_view text = names.substr(type->name_off);
    if (!(btf_is_func(type) ? function_sieve.may_have(text) : type_sieve.may_have(text))) {
      continue;
    }
    const std::string_view name = text.substr(0, text.find('\0'));
    if (const auto function = functions_.find(name); function != functions_.end()) {
      function->second = btf_is_func(type) || btf_is_typedef(type) ? id : function->second;
    } else if (can_be_relocated(*type) && wanted.types.contains(name)) {
      type_ids.push_back(id);
    }
  }
  excerpt_ = btf_excerpt(*types, type_ids, wanted);
}

std::uint32_t KernelBtf::id_of(std::string_view function) const {
  const auto found = functions_.find(function);
  return found == functions_.end() ? 0 : found->second;
}

const btf_type* KernelBtf::prototype_of(std::string_view function) const {
  const std::uint32_t id = id_of(function);
  return id == 0 ? nullptr : btf__type_by_id(types_.get(), btf__type_by_id(types_.get(), id)->type);
}

std::uint32_t KernelBtf::function_for(const Probe& probe) const {
  for (const auto& [name, parameters] : probe.functions) {
    if (id_of(name) != 0 && (!parameters || *parameters == parameters_of(name))) {
      return id_of(name);
    }
  }
  return 0;
}

unsigned KernelBtf::parameters_of(std::string_view function) const {
  const btf_type* prototype = prototype_of(function);
  return prototype == nullptr ? 0 : btf_vlen(prototype);
}

bool KernelBtf::returns_long(std::string_view function) const {
  const btf_type* prototype = prototype_of(function);
  return prototype != nullptr && btf__resolve_size(types_.get(), prototype->type) == sizeof(long);
}

}  // namespace hugeward
