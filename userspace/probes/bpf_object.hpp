#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "host/file.hpp"
#include "hugeward/ledger.h"
#include "hugeward/state.h"
#include "model/error.hpp"

struct bpf_object;
struct bpf_program;
struct btf;

namespace hugeward {

// A program to load, and the BTF id of the kernel function that it hooks, if any.
struct ProgramChoice {
  const char* program = nullptr;
  std::uint32_t function = 0;
};

// Throws at once where the kernel refuses BPF, before the far slower business of loading.
void check_bpf_is_allowed();

// The embedded objects, as bpf/CMakeLists.txt links them.
enum class Skeleton : std::uint8_t { observer, guardian, tracer, unfiltered_tracer };

struct MapSizes {
  unsigned page_chunks = 1;
  unsigned ring_bytes = 0;  // 0 leaves it as it is
};

// One copy of an embedded BPF object, with maps of its own.
class BpfObject {
 public:
  explicit BpfObject(Skeleton skeleton);

  // The types that the programs are built with, which include those of the kernel that they read.
  const btf& types() const;
  bool has_ledger() const;

  // `kernel_types` is a BTF file. Throws if any of the programs is refused, and cannot be retried.
  void load(const hw_settings& settings, MapSizes sizes, std::string_view kernel_types,
            std::span<const ProgramChoice> programs);

  bpf_program* program(const char* name) const;
  int map_fd(const char* name) const;
  hw_state& state() const { return *state_; }
  std::span<hw_account> accounts() const { return {accounts_.get(), account_count_}; }

 private:
  Fd kernel_types_;  // libbpf wants its path at the opening, and reads it at the loading
  std::unique_ptr<bpf_object, void (*)(bpf_object*)> object_;
  std::shared_ptr<hw_state> state_;
  std::shared_ptr<hw_account> accounts_;
  std::size_t account_count_ = 0;
};

}  // namespace hugeward
