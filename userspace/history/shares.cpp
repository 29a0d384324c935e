#include "history/shares.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace hugeward {
namespace {

// An occupant, with the slots that it takes, and that its tenant and its workload take in all.
struct Seat {
  const Occupant* occupant;
  int slots;
  int* of_tenant;
  int* of_workload;
};

}  // namespace

std::vector<EntryKey> over_their_share(std::vector<Occupant> occupants, WallTime now) {
  std::ranges::stable_sort(occupants, {}, &Occupant::last);
  int in_all = 0;
  std::map<std::string_view, int> tenants;
  std::map<std::pair<std::string_view, std::string_view>, int> workloads;
  std::vector<Seat> seats;
  const auto count = [&](const Seat& seat, int slots) {
    in_all += slots;
    *seat.of_tenant += slots;
    *seat.of_workload += slots;
  };
  for (const Occupant& occupant : occupants) {
    seats.push_back({&occupant, static_cast<int>(occupant.bytes / kSlotBytes) + 1,
                     &tenants[occupant.tenant], &workloads[{occupant.tenant, occupant.workload}]});
    count(seats.back(), seats.back().slots);
  }

  std::vector<EntryKey> dropped;
  // Drops the heaviest seat, and of equals the oldest, until none has any weight.
  const auto drop_by = [&](const auto& weight) {
    while (!seats.empty()) {
      const auto heaviest = std::ranges::max_element(seats, {}, weight);
      if (weight(*heaviest) == 0) {
        return;
      }
      dropped.push_back(heaviest->occupant->key);
      count(*heaviest, -heaviest->slots);
      seats.erase(heaviest);
    }
  };
  drop_by([](const Seat& seat) { return *seat.of_workload > kSlotsOfOneWorkload ? 1 : 0; });
  drop_by(
      [](const Seat& seat) { return *seat.of_tenant > kSlotsOfOneTenant ? *seat.of_workload : 0; });
  drop_by([&](const Seat& seat) {
    return in_all > kSlotsInAll && now - seat.occupant->last > kStaleAfter ? 1 : 0;
  });
  drop_by([&](const Seat& seat) {
    return in_all > kSlotsInAll ? *seat.of_tenant * kSlotsInAll + *seat.of_workload : 0;
  });
  return dropped;
}

}  // namespace hugeward
