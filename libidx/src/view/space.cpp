#include "view/space.hpp"

namespace idx {

Bounds drawn_bounds(const Description& description, const Box& region, const std::optional<AxisSlice>& slice) {
  const Geometry& geometry = description.geometry;
  Bounds bounds;
  for (int axis = 0; axis < 3; ++axis) {
    const double overhang = region.hi[axis] == description.box.hi[axis] ? -0.5 : 0;
    bounds.lo[axis] = geometry.position(axis, static_cast<double>(region.lo[axis]) - 0.5);
    bounds.hi[axis] = geometry.position(axis, static_cast<double>(region.hi[axis]) + overhang);
  }
  if (slice) {
    bounds.lo[slice->axis] = bounds.hi[slice->axis] = geometry.position(slice->axis, static_cast<double>(slice->index));
  }
  return bounds;
}

}  // namespace idx
