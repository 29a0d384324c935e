#include "model/spelling.hpp"

#include <gtest/gtest.h>

namespace hugeward {
namespace {

TEST(Spelling, FindsTheNameThatWasMeant) {
  const std::vector<std::string_view> names{"enforce", "enforce-node-allocatable", "guard",
                                            "pod",     "reserved-memory",          "warn"};
  EXPECT_EQ(nearest_name("reserved_memory", names), "reserved-memory");
  EXPECT_EQ(nearest_name("reservedMemory", names), "reserved-memory");
  EXPECT_EQ(nearest_name("gaurd", names), "guard");
  EXPECT_EQ(nearest_name("WARN", names), "warn");
  EXPECT_EQ(nearest_name("warning", names), "warn");
  EXPECT_EQ(nearest_name("enforce-node-alocatable", names), "enforce-node-allocatable");
  for (const char* stranger : {"", "port", "colour", "\xff\xfe"}) {
    EXPECT_EQ(nearest_name(stranger, names), std::nullopt) << stranger;
  }
}

}  // namespace
}  // namespace hugeward
