#pragma once

// How a large read goes through its destination. A block's rows are short and lie far apart there, which defeats the
// prefetcher and the TLB. So blocks that lie side by side in x, a strip, are fetched together and stored in long rows.

#include <span>
#include <vector>

#include "core/strided.hpp"
#include "format/blocking.hpp"

namespace idx {

/// Blocks of one level that differ only in x, in that order.
using Strip = std::vector<BlockNumber>;

/// Puts `blocks`, which are in rising order, into strips of at most `most_blocks`, and those into zones of space: at
/// least `least_zones`, if there are enough strips. The levels that share a cache line of the destination are then
/// stored by one thread, and one soon after the other.
std::vector<std::vector<Strip>> strips_by_zone(const Blocking& blocking, std::span<const BlockNumber> blocks,
                                               std::size_t most_blocks, std::size_t least_zones);

/// One block's share of a strip.
struct Segment {
  ConstSamples from;
  Samples to;
  Index3 count{};  ///< In y and z, it is the same for all of a strip.
};

/// With `past_cache`, whole rows go to memory without being read from there first, if the processor can do that.
void copy_strip(std::span<const Segment> segments, std::size_t sample_bytes, bool past_cache);

}  // namespace idx
