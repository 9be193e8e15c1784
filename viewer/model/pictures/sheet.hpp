#pragma once

#include "model/pictures/resample.hpp"

namespace idx::viewer {

/// With the codes for places that have no value. Adds what is missing to the status.
std::vector<Texel> paint_texels(const Feed& feed, int component, Interpolation interpolation, const Grid& grid,
                                Status& status);

/// What a sheet of the picture takes for each texel.
std::size_t sheet_texel_bytes(const Picture& picture);

/// Paints a slice from a feed for each of the picture's inputs, and adds what is missing there to the status.
Sheet paint_sheet(const Picture& picture, const std::vector<Feed>& feeds, const Grid& grid, Status& status);

}  // namespace idx::viewer
