#include "probes/bpf_object.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <spdlog/spdlog.h>
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "guardian.skel.h"
#include "host/file.hpp"
#include "model/text.hpp"
#include "observer.skel.h"
#include "probes/hook_by_id.hpp"
#include "tracer.skel.h"
#include "unfiltered_tracer.skel.h"

namespace hugeward {
namespace {

// A refusal is reported as a gap in hugeward's own words; the verifier's are for debugging.
int log_libbpf(libbpf_print_level level, const char* format, va_list arguments) {
  char* text = nullptr;
  if (level == LIBBPF_DEBUG || !spdlog::should_log(spdlog::level::debug) ||
      ::vasprintf(&text, format, arguments) < 0) {
    return 0;
  }
  const std::unique_ptr<char, void (*)(void*)> owner(text, std::free);
  for (const std::string_view line : split(trim(text), '\n')) {
    spdlog::debug("{}", line);
  }
  return 0;
}

const void* elf_bytes(Skeleton skeleton, std::size_t& size) {
  switch (skeleton) {
    case Skeleton::guardian:
      return guardian_bpf__elf_bytes(&size);
    case Skeleton::tracer:
      return tracer_bpf__elf_bytes(&size);
    case Skeleton::unfiltered_tracer:
      return unfiltered_tracer_bpf__elf_bytes(&size);
    default:
      return observer_bpf__elf_bytes(&size);
  }
}

bpf_object* open_skeleton(Skeleton skeleton, const Fd& kernel_types) {
  if (!kernel_types) {
    throw Error("cannot write an excerpt of the kernel's BTF: {}", errno_text());
  }
  allow_hooks_by_id();
  std::size_t size = 0;
  const void* bytes = elf_bytes(skeleton, size);
  const std::string path = fmt::format("/proc/self/fd/{}", kernel_types.get());
  bpf_object_open_opts options{};
  options.sz = sizeof(options);
  options.object_name = "hugeward";
  options.btf_custom_path = path.c_str();
  bpf_object* object = bpf_object__open_mem(bytes, size, &options);
  if (object == nullptr) {
    throw Error("libbpf cannot open the programs: {}", errno_text());
  }
  return object;
}

template <typename Value>
std::shared_ptr<Value> share_memory(int map_fd, std::size_t count) {
  const std::size_t bytes = count * sizeof(Value);
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd, 0);
  if (memory == MAP_FAILED) {
    throw Error("cannot map the programs' memory: {}", errno_text());
  }
  return {static_cast<Value*>(memory), [bytes](Value* first) { ::munmap(first, bytes); }};
}

}  // namespace

void check_bpf_is_allowed() {
  libbpf_set_print(log_libbpf);
  const std::array<bpf_insn, 2> return_zero{
      {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}}};
  // Type 1 is no function, so this never loads; what matters is which error comes first.
  bpf_prog_load_opts options{};
  options.sz = sizeof(options);
  options.expected_attach_type = BPF_TRACE_FENTRY;
  options.attach_btf_id = 1;
  const int result = bpf_prog_load(BPF_PROG_TYPE_TRACING, nullptr, "GPL", return_zero.data(),
                                   return_zero.size(), &options);
  if (!Fd(result) && result != -EINVAL) {
    throw Error("the kernel refuses to load tracing programs: {}", errno_text(-result));
  }
}

BpfObject::BpfObject(Skeleton skeleton)
    : kernel_types_(::memfd_create("btf", MFD_CLOEXEC)),
      object_(open_skeleton(skeleton, kernel_types_), bpf_object__close) {}

const btf& BpfObject::types() const { return *bpf_object__btf(object_.get()); }

bool BpfObject::has_ledger() const {
  return bpf_object__find_map_by_name(object_.get(), "accounts") != nullptr;
}

void BpfObject::load(const hw_settings& settings, MapSizes sizes, std::string_view kernel_types,
                     std::span<const ProgramChoice> programs) {
  if (!write_whole(kernel_types_, kernel_types)) {
    throw Error("cannot write an excerpt of the kernel's BTF: {}", errno_text());
  }
  const auto check = [](int result) {
    if (result < 0) {
      throw Error("the kernel refuses to load it: {}", errno_text(-result));
    }
  };
  const auto map = [&](const char* name) {
    return bpf_object__find_map_by_name(object_.get(), name);
  };
  check(bpf_map__set_initial_value(map(".rodata.settings"), &settings, sizeof(settings)));
  if (has_ledger()) {
    check(bpf_map__set_max_entries(map("page_slots"), sizes.page_chunks));
    check(bpf_map__set_max_entries(map("accounts"), settings.accounts));
  }
  if (sizes.ring_bytes > 0) {
    check(bpf_map__set_max_entries(map("events"), sizes.ring_bytes));
  }

  bpf_program* each = nullptr;
  bpf_object__for_each_program(each, object_.get()) { bpf_program__set_autoload(each, false); }
  for (const ProgramChoice& choice : programs) {
    bpf_program__set_autoload(program(choice.program), true);
    if (choice.function != 0) {
      check(hook_by_id(program(choice.program), choice.function));
    }
  }
  check(bpf_object__load(object_.get()));
  state_ = share_memory<hw_state>(map_fd(".data.state"), 1);
  if (has_ledger()) {
    accounts_ = share_memory<hw_account>(map_fd("accounts"), settings.accounts);
    account_count_ = settings.accounts;
  }
  kernel_types_ = {};
}

bpf_program* BpfObject::program(const char* name) const {
  return bpf_object__find_program_by_name(object_.get(), name);
}

int BpfObject::map_fd(const char* name) const {
  return bpf_object__find_map_fd_by_name(object_.get(), name);
}

}  // namespace hugeward
