#pragma once

#include "model/pictures/resample.hpp"

namespace idx::viewer {

/// Gathers where a volume's grid has no value, and why.
class Gaps {
 public:
  Gaps(const Grid& grid, bool with_unwritten);

  /// For a row that has NaNs.
  void note(const Row& row);

  /// The faces between cells with a value and cells without, within `bounds`. Where that takes more than
  /// `most_points`, cells are joined, and count as a gap if any of them is one.
  Mesh hull(const Bounds& bounds, std::int64_t most_points) const;

 private:
  Grid grid_;
  bool with_unwritten_;
  std::int64_t side_ = 1;  ///< Of a cell, in texels.
  Index3 count_{};
  std::vector<Texel> cells_;  ///< 0, or the worst code in the cell.
};

/// The hull of the part of `box` that is not stored. It has no triangles if that is nothing, or if `stored` is empty.
Mesh unwritten_hull(const Description& description, const std::vector<Coverage>& stored, const Box& box,
                    std::int64_t most_points);

}  // namespace idx::viewer
