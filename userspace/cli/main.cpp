#include <fmt/core.h>

#include <cstdio>
#include <exception>

#include "agent/log.hpp"
#include "cli/commands/commands.hpp"
#include "model/text.hpp"

int main(int argc, char** argv) {
  using namespace hugeward;  // NOLINT(google-build-using-namespace)
  try {
    start_logging({});
    const std::vector<CommandEntry> commands{
        {"run", "The agent: trace, warn, and serve metrics", make_run},
        {"status", "Pages by node, top workloads and findings, on one screen", make_status},
        {"check", "Findings only; exits 1 on a critical one", make_check},
        {"plan", "Allocatable and cgroup limits as the kubelet computes them", make_plan},
        {"who", "Every used and promised page, by what keeps it", make_who},
        {"why", "Recent failures, spills and findings, each with its cause", make_why},
        {"fit", "Would this much fit now? If not, what stands in the way", make_fit},
        {"trace", "Live mappings, faults, frees and failures, without an agent", make_trace},
        {"release", "Let go of held pages, or undo the limits of an agent that died", make_release},
        {"textfile", "Write the metrics once, for node_exporter's textfile collector",
         make_textfile},
    };
    const auto command = parse_command_line(commands, {argv + 1, argv + argc});
    return static_cast<int>(command ? command->run() : Exit::fine);
  } catch (const std::exception& error) {
    std::fputs(("hugeward: " + printable_line(error.what()) + "\n").c_str(), stderr);
    return static_cast<int>(Exit::could_not_tell);
  }
}
