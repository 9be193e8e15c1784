#pragma once

// How a large read goes through its destination. A block's rows are short and lie far apart there, which defeats the
// prefetcher and the TLB. So blocks that lie side by side in x, a strip, are fetched together and stored in long rows.
//
// Some rows hold several levels: every second sample is on one, the woven level, and the rest are on coarser ones.
// Those are put together in a small buffer first, zone by zone, so that such a row too is stored once and whole.

#include <optional>
#include <span>
#include <vector>

#include "format/blocking.hpp"

namespace idx {

/// Blocks of one level that differ only in x, in that order.
using Strip = std::vector<BlockNumber>;

/// A box of space, and the strips of a few levels that lie within it, from coarse to fine.
struct StripZone {
  Box box;
  std::vector<Strip> strips;
};

/// The level that holds every second sample of those rows of `samples` that are on several, if there is one.
std::optional<int> woven_level(const Blocking& blocking, const Lattice& samples);

struct ZoneLimits {
  std::size_t most_strip_blocks = 1;
  std::size_t least_zones = 1;  ///< If there are enough strips.
  std::optional<int> woven_level{};
};

/// Removes the finest levels from `blocks`, which are in rising order and not empty, and returns them by zone.
std::vector<StripZone> take_finest_zones(const Blocking& blocking, std::vector<BlockNumber>& blocks,
                                         const ZoneLimits& limits);

/// The samples of `wanted` in the zone that are coarser than the woven level. Empty unless the zone has some blocks of
/// those, and all of the woven level's that are wanted.
Lattice samples_to_stage(const Blocking& blocking, const StripZone& zone, const Lattice& wanted, int woven_level);

}  // namespace idx
