#include "observe/promise_shares.hpp"

#include <gmock/gmock.h>

namespace hugeward {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

struct Window {
  int pid;
  Pages first;
  Pages pages;
  std::uint64_t policy;
};

// (pid, policy, pages) for mappings of one file, all of whose 100 pages are used or promised.
auto shares_of(const std::vector<Window>& windows, Pages used) {
  std::vector<Mapping> mappings;
  mappings.reserve(windows.size());
  for (const auto& [pid, first, pages, policy] : windows) {
    mappings.push_back({.id = mappings.size(),
                        .file = 1,
                        .process = {pid},
                        .nodes = {.policy = policy},
                        .first = first,
                        .pages = pages,
                        .promised = 100 - used,
                        .covered = pages,
                        .file_used = used,
                        .shared = true,
                        .opener = pid == 7});
  }
  std::vector<std::tuple<int, std::uint64_t, Pages>> shares;
  for (const Mapping& share : share_out_promises(mappings_that_matter(mappings))) {
    shares.emplace_back(share.process.pid, share.nodes.policy, share.promised);
  }
  return shares;
}

TEST(PromiseShares, TheOpenerStandsForAllWhoMapTheSamePages) {
  EXPECT_THAT(shares_of({{3, 0, 100, 1}, {7, 0, 100, 2}, {9, 10, 5, 1}}, 30),
              ElementsAre(FieldsAre(7, 2, 70)));
}

TEST(PromiseShares, AConfinedSecondMapperConfinesWhatIsPromisedToTheOpener) {
  const Mapping opener{.id = 1,
                       .file = 1,
                       .process = {7},
                       .cgroup = 70,
                       .pages = 10,
                       .promised = 10,
                       .covered = 10,
                       .shared = true,
                       .opener = true};
  const Mapping second{.id = 2,
                       .file = 1,
                       .process = {8},
                       .cgroup = 80,
                       .nodes = {.policy = 2},
                       .pages = 4,
                       .promised = 10,
                       .covered = 4,
                       .shared = true,
                       .confined = true};
  std::vector<std::tuple<CgroupId, int, Pages>> shares;
  for (const Mapping& share : share_out_promises(mappings_that_matter({second, opener}))) {
    shares.emplace_back(share.cgroup, share.confined_mapper.value_or(Process{}).pid,
                        share.promised);
  }
  EXPECT_THAT(shares, ElementsAre(FieldsAre(70, 0, 6), FieldsAre(70, 8, 4)));
}

TEST(PromiseShares, AMappingGetsOnlyWhatMustLieWithinIt) {
  EXPECT_THAT(shares_of({{1, 0, 60, 1}, {2, 50, 50, 2}}, 0),
              ElementsAre(FieldsAre(1, 1, 60), FieldsAre(2, 2, 40)));
  EXPECT_THAT(shares_of({{1, 0, 60, 1}, {2, 60, 40, 2}}, 45), ElementsAre(FieldsAre(1, 1, 15)));
}

TEST(PromiseShares, WhatIsLeftOfAProcesssShareMayBeOnAnyOfItsNodes) {
  EXPECT_THAT(shares_of({{1, 0, 80, 1}, {1, 80, 20, 2}}, 10),
              ElementsAre(FieldsAre(1, 1, 70), FieldsAre(1, 2, 10), FieldsAre(1, 3, 10)));
}

}  // namespace
}  // namespace hugeward
