#include "data/tiling.hpp"

#include <algorithm>

namespace idx::server {

Tiling::Tiling(const Template& bits, const Lattice& samples, std::int64_t most_samples) : count_(samples.count) {
  for (int level = 0; level <= bits.finest_level(); ++level) {
    const Index3 cell = bits.stride(level);
    std::int64_t volume = 1;
    for (int axis = 0; axis < 3; ++axis) {
      tile_size_[axis] = (cell[axis] - 1) / samples.stride[axis] + 1;
      volume *= std::min(tile_size_[axis], count_[axis]);
    }
    if (volume <= most_samples) break;
  }
  for (int axis = 0; axis < 3; ++axis) {
    phase_[axis] = samples.first[axis] / samples.stride[axis] % tile_size_[axis];
    tiles_[axis] = (phase_[axis] + count_[axis] - 1) / tile_size_[axis] + 1;
  }
}

Box Tiling::place(std::int64_t tile) const {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.lo[axis] = tile % tiles_[axis] * tile_size_[axis] - phase_[axis];
    box.hi[axis] = box.lo[axis] + tile_size_[axis];
    tile /= tiles_[axis];
  }
  return intersect(box, Box{{}, count_});
}

}  // namespace idx::server
