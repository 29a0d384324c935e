#pragma once

#include <string>

namespace hugeward {

// docs/runbook.md, with an anchor at each heading. The agent serves its own copy,
// because a browser does not follow a link from a web page to a file.
std::string runbook_page();

}  // namespace hugeward
