#pragma once

// Where a picture's textures lie, and how fine they are.

#include <cstdint>
#include <vector>

#include "model/pictures/picture.hpp"

namespace idx::viewer {

/// A part of a volume that gets one texture.
struct Slab {
  Box region{};
  Index3 stride{1, 1, 1};
};

struct SlabLimits {
  Box box{};
  std::int64_t texels = 0;  ///< Of all slabs together.
  std::size_t slabs = 8;
};

/// Covers the plan's leaves.
///
/// One texture must be as fine as the nearest leaf and as wide as the furthest, which no budget allows for a close
/// view of a large grid. So the leaves are cut into a few slabs across the line of sight, each with its own width
/// and stride. Parallel slabs have an exact order for every ray, and together take no more steps along it than one.
std::vector<Slab> cut_into_slabs(const Description& description, const ViewPlan& plan, const Camera& camera,
                                 const SlabLimits& limits);

/// The region, as finely as that many texels allow.
Slab one_slab(const Description& description, const Box& region, std::int64_t texels);

/// Halves the texels where they are physically closest. False if the slab is one stride wide on all axes.
bool coarsen(const Description& description, Slab& slab);

/// On evenly spaced axes, its points lie on the samples at the slab's stride.
Grid volume_grid(const Description& description, const Slab& slab);

/// The part of a parallel camera's focal plane that is in the dataset and in the picture. Its points lie on the
/// middles of pixels, so drawing it blurs nothing. Absent if there is no such part.
std::optional<Grid> sheet_grid(const Description& description, const Camera& camera, const Viewport& viewport,
                               int pixels_per_texel = 1);

/// The samples that the volume's pane needs: those of the crop box, and their neighbours to interpolate towards.
Box cropped_box(const Description& description, const State& state);

/// How the volume's pane shares out its memory.
struct SolidBudget {
  std::int64_t texture_bytes = 0;
  std::int64_t surface_texels = 0;  ///< Of the grids from which isosurfaces are taken.
  std::int64_t surface_points = 0;
  std::int64_t gap_points = 0;
};

SolidBudget solid_budget(const Picture& picture, std::uint64_t gpu_bytes);

}  // namespace idx::viewer
