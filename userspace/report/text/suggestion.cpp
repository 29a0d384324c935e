#include "report/text/suggestion.hpp"

#include <fmt/format.h>

#include "budget/settings.hpp"
#include "report/suggested_pages.hpp"

namespace hugeward {
namespace {

std::string amounts_text(const PagesBySize& amounts, std::string_view is,
                         std::string_view between) {
  std::vector<std::string> entries;
  for (const auto& [size, pages] : amounts) {
    entries.push_back(
        fmt::format("{}{}{}", size.resource(), is, binary_quantity(size.bytes_of(pages))));
  }
  return fmt::format("{}", fmt::join(entries, between));
}

}  // namespace

std::string suggestion_text(const Suggestion& suggestion, const Style& style) {
  const auto comment = [&](std::string_view line) {
    return style.paint(Tone::dim, fmt::format("# {}", line)) + "\n";
  };
  const std::string left_out =
      suggestion.unknown.empty()
          ? ""
          : comment(fmt::format("Left out, since it is not known whose they are: {}",
                                amounts_text(suggestion.unknown, "=", ",")));
  if (suggestion.reservations.empty()) {
    return comment("Nothing outside the pods is seen using hugepages: nothing to reserve.") +
           left_out;
  }
  // reserved-memory alone counts as the system's reservation, so only a kube part needs the totals.
  const bool needs_totals = !suggested_for(suggestion, &Reservation::kube).empty();
  std::string own;
  std::string kubelets;
  for (const auto& [kind, part] : {std::pair(kSystemReserved, &Reservation::system),
                                   std::pair(kKubeReserved, &Reservation::kube)}) {
    if (const auto amounts = suggested_for(suggestion, part); !amounts.empty()) {
      own += needs_totals
                 ? fmt::format("{} = \"{}\"\n", kind.target, amounts_text(amounts, "=", ","))
                 : "";
      kubelets +=
          comment(fmt::format("  {}: {{{}}}", kind.field, amounts_text(amounts, ": ", ", ")));
    }
  }
  std::vector<std::string> nodes;
  kubelets += comment("  reservedMemory:");
  for (const auto& [node, amounts] : suggested_by_node(suggestion)) {
    nodes.push_back(fmt::format("{}:{}", node, amounts_text(amounts, "=", ",")));
    kubelets += comment(fmt::format("  - {{numaNode: {}, limits: {{{}}}}}", node,
                                    amounts_text(amounts, ": ", ", ")));
  }
  return comment("For hugeward's settings: what is used or promised outside the pods now.") +
         left_out + own + fmt::format("reserved-memory = \"{}\"\n\n", fmt::join(nodes, ";")) +
         comment("Only for a kubelet with KEP-6252, beside the entries that it has already.") +
         comment("A released kubelet does not start with these keys.") + kubelets;
}

}  // namespace hugeward
