#pragma once

// Where a picture's textures lie, and how fine they are. The textures that come from here have no texels yet.

#include <cstdint>
#include <vector>

#include "model/picture.hpp"

namespace idx::viewer {

/// A part of a volume that gets one texture.
struct Slab {
  Box region{};
  Index3 stride{1, 1, 1};
};

/// Covers the plan's leaves with at most `budget` texels, from back to front.
///
/// One texture must be as fine as the nearest leaf and as wide as the furthest, which no budget allows for a close
/// view of a large grid. So the leaves are cut into a few slabs across the line of sight, each with its own width
/// and stride. Parallel slabs have an exact order for every ray, and together take no more steps along it than one.
std::vector<Slab> cut_into_slabs(const Description& description, const ViewPlan& plan, const Camera& camera,
                                 std::int64_t budget);

/// The whole dataset in at most `budget` texels.
Slab whole_volume(const Description& description, std::int64_t budget);

/// On evenly spaced axes, its texels lie on the samples at the slab's stride.
Texture volume_texture(const Description& description, const Slab& slab);

/// The part of the plane that the camera sees, with a texel for each pixel. Absent if there is none.
std::optional<Texture> slice_texture(const Description& description, const AxisSlice& slice, const Camera& camera,
                                     const Viewport& viewport);

}  // namespace idx::viewer
