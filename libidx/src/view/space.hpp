#pragma once

#include <optional>

#include "idx/space.hpp"
#include "idx/view.hpp"

namespace idx {

/// All the space in which a region may be drawn: half a cell before its first sample, and up to the sample that it
/// shares with the next region, or half a cell past the dataset's last. A slice has no thickness.
Bounds drawn_bounds(const Description& description, const Box& region, const std::optional<AxisSlice>& slice);

}  // namespace idx
