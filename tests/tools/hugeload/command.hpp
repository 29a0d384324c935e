#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace hugeload {

/// Thrown to end a command with a reply other than "ok".
struct Failure {
  std::string reply;
};

/// One line: a verb, its arguments, then flags and key=value options. %XX stands for any byte.
class Command {
 public:
  explicit Command(std::string_view line);

  const std::string& verb() const { return words_.front(); }
  /// Arguments count from 0.
  const std::string& word(std::size_t index) const;
  long number(std::size_t index) const;
  bool flag(std::string_view name) const;
  std::string option(std::string_view name, std::string_view otherwise) const;
  long option(std::string_view name, long otherwise) const;
  /// The size= option in bytes: 4Ki (ordinary memory), 2Mi (the default) or 1Gi.
  std::size_t page_size() const;
  /// The command that begins at this argument.
  Command from(std::size_t index) const;

 private:
  std::vector<std::string> words_;
};

/// What follows "ok" in a reply: fields, one after another.
using Reply = std::string;
Reply field(std::string_view name, long value);

struct Verb {
  std::string_view usage;
  Reply (*run)(const Command&);
};

std::vector<Verb> process_verbs();
std::vector<Verb> memory_verbs();
std::vector<Verb> cycle_verbs();
std::vector<Verb> jam_verbs();
std::vector<Verb> stress_verbs();
Reply run(const Command& command);

[[noreturn]] void reject(const std::string& why);
/// Passes a system call's result on, or fails with the name of errno.
long check(long result);
long to_number(const std::string& text);
/// "0,2" as bits.
unsigned long node_mask(const std::string& list);
/// The MPOL_ constant for default, bind, preferred or interleave.
int policy_mode(const std::string& name);
/// The bits that name a page size to mmap, shmget and memfd_create alike.
int size_bits(std::size_t page_size);

inline constexpr unsigned long kNodeMaskBits = 64;
inline constexpr std::size_t kOrdinaryPage = 4096;

}  // namespace hugeload
