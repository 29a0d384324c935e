#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/pool.hpp"

namespace hugeward {

// Distributes a pool's free pages among demands that each accept only some NUMA nodes.
//
// All demands can be met unless those confined to some set of nodes need more than that set has
// free (Hall's theorem). There are too many sets to try each, so this computes a maximum flow.
class Supply {
 public:
  // Any demand may also draw on `anywhere`, such as the room to overcommit.
  Supply(const Pool& pool, Pages anywhere);

  // Serves as many of the pages as possible, and returns how many. To make room, it may move
  // earlier demands to other nodes that they accept.
  Pages serve(const NodeSet& allowed, Pages pages);

  // The most pages that one more demand could get.
  Pages spare(const NodeSet& allowed) const;

  // Disjoint sets of nodes that have fewer pages than the demands confined to them.
  std::vector<NodeSet> overdrawn() const;

 private:
  struct Source {
    std::optional<NodeId> node;  // absent for the pages that can be had anywhere
    Pages left = 0;
  };
  struct Demand {
    NodeSet allowed;
    std::vector<Pages> served;  // by source
    Pages unserved = 0;
  };
  // One step of a search: `demand` takes pages from a source, and returns as many to the source
  // `gives_back`.
  struct Step {
    bool reached = false;
    std::size_t demand = 0;
    std::optional<std::size_t> gives_back;
  };
  struct Search {
    std::vector<Step> steps;           // by source
    std::optional<std::size_t> found;  // the nearest source with pages left
  };

  Search search_from(std::size_t demand) const;
  Pages shift_along(const Search& search, std::size_t end, Pages wanted);

  std::vector<Source> sources_;
  std::vector<Demand> demands_;
};

}  // namespace hugeward
