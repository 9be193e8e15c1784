#pragma once

#include <span>

#include "model/pictures/picture.hpp"

namespace idx::viewer {

/// About how many points the surfaces through `field` have. It has a value for each point of the grid.
std::int64_t count_surface_points(const Grid& grid, std::span<const float> field, std::span<const float> levels);

/// With normals. Cells that touch a NaN have no surface.
Mesh extract_surface(const Grid& grid, std::span<float> field, std::span<const float> levels);

/// Gives each point of the mesh a texel, from those on its grid.
void colour_surface(Mesh& mesh, std::span<const Texel> texels);

}  // namespace idx::viewer
