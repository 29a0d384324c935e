#include "report/page/runbook_page.hpp"

#include <fmt/format.h>

#include <cctype>

#include "model/text.hpp"
#include "report/page/html.hpp"

namespace hugeward {

// docs/runbook.md as HTML. CMake makes it.
std::string_view runbook_text();

namespace {

// "Cause: guard" becomes "cause-guard", as on the sites that show Markdown.
std::string anchor_of(std::string_view heading) {
  std::string anchor;
  for (const unsigned char letter : heading) {
    if (std::isalnum(letter) != 0 || letter == '_' || letter == ' ') {
      anchor += letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
    }
  }
  return anchor;
}

}  // namespace

std::string runbook_page() {
  constexpr std::size_t kTagSize = std::string_view("<h2>").size();
  std::string body = "<main class=prose>\n";
  for (const std::string_view line : split(runbook_text(), '\n')) {
    if (line.starts_with("<h2>") || line.starts_with("<h3>")) {
      const std::string_view rest = line.substr(kTagSize);
      body += fmt::format("{} id={}>{}\n", line.substr(0, kTagSize - 1),
                          anchor_of(rest.substr(0, rest.rfind('<'))), rest);
    } else if (!line.starts_with("<h1>")) {
      body += fmt::format("{}\n", line);
    }
  }
  return html_document("Runbook", R"(<a href="./">status</a> &middot; <a href=why>history</a>)",
                       body + "</main>\n");
}

}  // namespace hugeward
