#include "report/page/runbook_page.hpp"

#include <fmt/format.h>

#include <cctype>

#include "model/text.hpp"
#include "report/page/html.hpp"

namespace hugeward {

// CMake makes this of docs/runbook.md.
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
  std::string body = "<pre>";
  for (const std::string_view line : split(runbook_text(), '\n')) {
    if (line.starts_with("##")) {
      const std::string_view heading = line.substr(line.find(' ') + 1);
      body += fmt::format("</pre><h2 id={}>{}</h2><pre>", anchor_of(heading), html(heading));
    } else if (line != "# Runbook") {
      body += html(line) + '\n';
    }
  }
  return html_document("Runbook", R"(<a href="./">status</a> &middot; <a href=why>history</a>)",
                       body + "</pre>\n");
}

}  // namespace hugeward
