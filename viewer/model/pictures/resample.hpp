#pragma once

// From bricks to the points of a grid. Samples keep their places at every stride, so features do not move as a picture
// refines, and neighbours share their boundary samples, so there are no seams.

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "model/pictures/join.hpp"

namespace idx::viewer {

/// The bricks of one input.
struct Feed {
  const Description& description;
  const Input& input;
  std::vector<Piece> pieces{};  ///< Later ones are laid over earlier ones.
  std::optional<AxisSlice> slice{};
};

/// Neighbouring points along a grid's first axis.
struct Row {
  std::int64_t first = 0;  ///< The number of the first among the grid's.
  /// A NaN, or a sample that is missing and so gives one, takes up its own cell and does not spread to its neighbours'.
  std::span<const double> values{};
  std::span<const SampleState> states{};  ///< Of the nearest samples. Empty if all are complete.
};

/// Hands over the values at those of the grid's points that a piece covers. A point may come more than once. Past the
/// dataset's faces, the points of a volume or an axis slice take the values at the faces.
void resample(const Feed& feed, int component, Interpolation interpolation, const Grid& grid,
              const std::function<void(const Row&)>& take);

/// Hands over the points of a grid with one layer that lie in a box: the number of the first of a row, and how many.
void rows_within(const Grid& grid, const Bounds& bounds, const std::function<void(std::int64_t, std::int64_t)>& take);

/// The finest level that is stored anywhere in the region, or the dataset's finest if that is not known.
int stored_level(const Feed& feed, const Box& region);

/// Whether the piece lacks samples because no more are stored.
bool is_all_that_is_stored(const Feed& feed, const Piece& piece);

/// Adds what a row lacks to the status. True if it has stand-ins that nobody planned.
bool note_states(const Feed& feed, const Row& row, Status& status);

/// Moves values to where single precision can tell them apart, whatever their range. A NaN stays one.
class Narrowing {
 public:
  explicit Narrowing(const Range& range)
      : base_(range.empty() ? 0 : std::clamp(0.0, range.min, range.max)),
        unit_(range.min < range.max ? std::max(range.max - base_, base_ - range.min) : 1) {}

  float operator()(double value) const { return static_cast<float>(std::clamp((value - base_) / unit_, -1e9, 1e9)); }

 private:
  double base_;  ///< The value that is nearest to zero, so that small values keep their precision beside large ones.
  double unit_;
};

/// A fraction that is no NaN.
// NOLINTNEXTLINE(bugprone-incorrect-roundings): fractions are not negative, and lround would be a call for each texel.
inline Texel to_texel(double fraction) { return static_cast<Texel>(fraction * texel::full + 0.5); }

}  // namespace idx::viewer
