// hugeload takes hugepages in whatever way it is told to, for tests, the demo and the benchmark.

#include <cstdio>
#include <cstdlib>

#include "command.hpp"

namespace hugeload {
namespace {

constexpr const char* kHelp = R"(Usage: hugeload ['COMMAND'...]
Runs its arguments until one fails, or else the lines of its input. Each command gets one line:
"ok [KEY=VALUE...]", "error ERRNO", "sigbus page=N" or "invalid WHY".
Amounts are pages; size= is 4Ki, 64Ki, 2Mi (the default), 32Mi or 1Gi;
a RANGE is [first=N] [count=N];
NODES is a list such as 0,1; a MODE is default, bind, preferred, preferred-many or interleave.
)";

const std::vector<Verb>& verbs() {
  static const std::vector<Verb> all = [] {
    std::vector<Verb> joined;
    for (const std::vector<Verb>& some :
         {process_verbs(), memory_verbs(), cycle_verbs(), jam_verbs(), stress_verbs()}) {
      joined.append_range(some);
    }
    return joined;
  }();
  return all;
}

bool answer(std::string_view line) {
  std::string reply;
  try {
    reply = "ok" + run(Command(line));
  } catch (const Failure& failure) {
    reply = failure.reply;
  }
  std::puts(reply.c_str());
  std::fflush(stdout);
  return reply.starts_with("ok");
}

void answer_input() {
  std::string line;
  for (int byte = std::getchar(); byte != EOF; byte = std::getchar()) {
    if (byte == '\n') {
      answer(line);
      line.clear();
    } else {
      line += static_cast<char>(byte);
    }
  }
}

void print_help() {
  std::puts(kHelp);
  for (const Verb& verb : verbs()) {
    std::printf("  %s\n", std::string(verb.usage).c_str());
  }
}

}  // namespace

Reply run(const Command& command) {
  for (const Verb& verb : verbs()) {
    if (verb.usage.substr(0, verb.usage.find(' ')) == command.verb()) {
      return verb.run(command);
    }
  }
  reject("no command: " + command.verb());
}

}  // namespace hugeload

int main(int argc, char** argv) {
  const std::vector<std::string_view> lines(argv + 1, argv + argc);
  if (lines.empty()) {
    hugeload::answer_input();
  } else if (lines.front() == "--help") {
    hugeload::print_help();
  } else {
    for (const std::string_view line : lines) {
      if (!hugeload::answer(line)) {
        return EXIT_FAILURE;
      }
    }
  }
  return EXIT_SUCCESS;
}
