#pragma once

#include <algorithm>
#include <array>

#include "model/state/space.hpp"

namespace idx::viewer {

/// Maps the grid's frame to the scene's, in which the dataset is centred and its longest side is 1. OpenGL works in
/// single precision, which neither a domain that is 1e-17 wide nor one far from the origin would survive.
class Frame {
 public:
  explicit Frame(const Bounds& dataset) : centre_(dataset.centre()), unit_(std::ranges::max(dataset.size())) {}

  double length(double physical) const { return physical / unit_; }
  Vector3 vector(const Vector3& physical) const { return 1 / unit_ * physical; }
  Vector3 point(const Vector3& physical) const { return vector(physical - centre_); }

  /// In VTK's order: both ends of x, then of y, then of z.
  std::array<double, 6> bounds(const Bounds& physical) const {
    const Vector3 lo = point(physical.lo);
    const Vector3 hi = point(physical.hi);
    return {lo[0], hi[0], lo[1], hi[1], lo[2], hi[2]};
  }

 private:
  Vector3 centre_;
  double unit_;
};

}  // namespace idx::viewer
