#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "idx/box.hpp"

namespace idx {

/// Cuts the longest axis of two or more samples at a power of two, as blocks do.
inline std::array<Lattice, 2> halves(const Lattice& samples) {
  const auto axis = std::ranges::max_element(samples.count) - samples.count.begin();
  Lattice low = samples;
  Lattice high = samples;
  low.count[axis] = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(samples.count[axis] - 1)));
  high.count[axis] -= low.count[axis];
  high.first[axis] += low.count[axis] * samples.stride[axis];
  return {low, high};
}

/// Visits parts of at most `most` samples, or of one.
template <class Visit>
void for_each_part(const Lattice& samples, std::int64_t most, const Visit& visit) {
  if (samples.empty()) return;
  if (samples.volume() <= std::max<std::int64_t>(1, most)) return visit(samples);
  for (const Lattice& half : halves(samples)) for_each_part(half, most, visit);
}

}  // namespace idx
