#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hugeward {

struct HoldSettings;

// Started under this name, the hugeward binary is the holder. Only the agent does that.
inline constexpr std::string_view kHolderName = "hugeward-hold";

// The holder's command line, beginning with its name.
std::vector<std::string> holder_arguments(const HoldSettings& settings);

// The holder's program. Its standard input is a socket, on which it gets orders and sends replies.
void run_holder(const std::vector<std::string>& arguments);

}  // namespace hugeward
