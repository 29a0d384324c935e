#include "cli/flags/duration.hpp"
#include "enforce/limit_notes.hpp"
#include "fuzz.hpp"
#include "http/listen_address.hpp"

void hugeward::fuzz(const std::string& input) {
  allowing_refusal([&] { require(parse_duration(input) > Clock::duration::zero()); });
  allowing_refusal([&] {
    const ListenAddress address = ListenAddress::parse(input);
    require(ListenAddress::parse(address.to_string()) == address);
  });
  const LimitNotes notes = parse_limit_notes(input);
  require(parse_limit_notes(format_limit_notes(notes)) == notes);
}
