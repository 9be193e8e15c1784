#pragma once

#include "model/resample.hpp"

namespace idx::viewer {

/// Gathers where a volume's grid has no value, and why.
class Gaps {
 public:
  explicit Gaps(const Grid& grid);

  /// For a row that has NaNs.
  void note(const Row& row);
  bool empty() const { return cells_.empty(); }

  /// The faces between cells with a value and cells without, within `bounds`. Where that takes more than
  /// `most_points`, cells are joined, and count as a gap if any of them is one.
  Mesh hull(const Bounds& bounds, std::int64_t most_points) const;

 private:
  Grid grid_;
  std::int64_t side_ = 1;  ///< Of a cell, in texels.
  Index3 count_{};
  std::vector<Texel> cells_;  ///< 0, or the worst code in the cell.
};

}  // namespace idx::viewer
