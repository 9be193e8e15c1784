#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "idx/view.hpp"

namespace idx {

/// The bricks of a volume or of one slice, made on demand. All bricks at one depth have the same power-of-two
/// strides, and are cut at the multiples of 32 strides (128 for a slice), so the cuts of a depth include those above.
///
/// Along an axis of 66 samples, the root has stride 2, the samples 0, 2 .. 64 and the region 0 to 66. Its children
/// have the samples 0 .. 32, 32 .. 64 and 64 .. 65, and the regions 0 to 32, 32 to 64 and 64 to 66.
class BrickTree {
 public:
  /// For a slice that check_shape accepts. The description must outlive the tree.
  BrickTree(const Description& description, const std::optional<AxisSlice>& slice);

  /// The depth at which all strides are 1. The root's is 0.
  int finest_depth() const { return static_cast<int>(depths_.size()) - 1; }

  PlannedBrick root() const;
  /// The bricks at `depth` that share out `region`, which is that of a brick one depth up.
  std::vector<PlannedBrick> bricks_in(const Box& region, int depth) const;

  /// The brick without the samples that are finer than `stored_level`, as far as its depth allows.
  PlannedBrick thinned(PlannedBrick brick, int depth, int stored_level) const;

  /// The requested plane, or where that is finer than `stored_level`, the one whose samples cover it.
  std::int64_t final_plane(int stored_level) const;
  /// A slice's brick, moved to another plane.
  PlannedBrick on_plane(PlannedBrick brick, std::int64_t plane) const;

 private:
  struct Depth {
    Lattice samples;  ///< Of all its bricks together.
    Index3 span;      ///< The distance between cuts.
  };

  PlannedBrick brick(const Box& region, const Depth& depth) const;
  std::int64_t plane_for(const Lattice& samples) const;

  const Description& description_;
  std::optional<AxisSlice> slice_;
  Box box_;  ///< The dataset's, or the slice's plane of it.
  std::vector<Depth> depths_;
};

}  // namespace idx
