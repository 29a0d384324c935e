#include "report/text/style.hpp"

#include <gtest/gtest.h>

namespace hugeward {
namespace {

TEST(Style, WidthIsInColumns) {
  EXPECT_EQ(display_width("né日本"), 6);
  EXPECT_EQ(display_width(Style{.colour = true}.paint(Tone::red, "mm")), 2);
}

TEST(Style, ParagraphsBreakOnlyOnATerminal) {
  EXPECT_EQ(Style{.width = 9}.paragraph("one two three", 2), "  one two\n  three\n");
  EXPECT_EQ(Style{}.paragraph("one two  three", 2), "  one two  three\n");
}

TEST(Style, ShorteningKeepsBothEnds) {
  EXPECT_EQ(shorten("telco/upf-7d9f8c6b5-x2x", 14), "telco...5-x2x");
  for (int width = 0; width < 20; ++width) {
    EXPECT_LE(display_width(shorten("日本語のとても長い名前", width)), width);
  }
}

TEST(Style, TablesAlignAndFit) {
  Table table({{"name", Align::left, true}, {"used", Align::right}});
  table.add({"日本", "2Mi"});
  table.add({"a-name-that-is-long", "512Mi"});
  EXPECT_EQ(table.render({.width = 20}),
            "name            used\n"
            "日本             2Mi\n"
            "a-nam...long   512Mi\n");
}

}  // namespace
}  // namespace hugeward
