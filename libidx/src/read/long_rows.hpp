#pragma once

// Stores the blocks of a strip row by row. With `past_cache`, rows go to memory without being read from there first,
// if the processor can do that.

#include <span>

#include "core/strided.hpp"

namespace idx {

/// One block's share of a strip.
struct Segment {
  ConstSamples from;
  Samples to;
  Index3 count{};  ///< In y and z, it is the same for all of a strip.
};

/// The segments are in the order of x.
void copy_strip(std::span<const Segment> segments, std::size_t sample_bytes, bool past_cache);

/// The same for segments that hold every second sample of their rows, and `between`, which holds all the others.
void weave_strip(std::span<const Segment> segments, const Segment& between, std::size_t sample_bytes, bool past_cache);

}  // namespace idx
