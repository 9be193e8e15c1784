#pragma once

#include <functional>

#include "read/parallel/tiling.hpp"

namespace idx::reading {

using Assign = std::function<void(const Tile& tile, int reader)>;

/// Gives each wanted block to one rank, in tiles, and in the same order wherever it runs.
///
/// On each level, a rank gets less than one block more than an even share of the bytes. Coarse levels that together
/// have no more blocks than there are ranks count as one. Within that bound, blocks go to ranks that want them.
void assign_tiles(const PlanInput& input, const Tiling& tiling, const Assign& assign);

}  // namespace idx::reading
