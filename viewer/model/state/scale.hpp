#pragma once

#include <string>
#include <vector>

#include "model/state/state.hpp"

namespace idx::viewer {

/// Maps values to places on the colour bar, or on an axis of a plot: the fractions from 0 to 1.
class ValueScale {
 public:
  ValueScale() = default;
  /// A logarithmic scale whose range does not begin above zero spans the six decades below its maximum. With a
  /// `linear_width` of 0, a symmetric one is linear up to a thousandth of the largest magnitude.
  explicit ValueScale(const Range& range, Scale kind = Scale::linear, double linear_width = 0);

  /// The values at the fractions 0 and 1. Empty if there are none that the scale can show.
  const Range& range() const { return range_; }
  Scale kind() const { return kind_; }
  double linear_width() const { return width_; }
  bool varies() const { return range_.min < range_.max; }
  /// Whether there is enough on both sides of zero for zero to be the natural middle.
  bool is_signed() const;

  /// What lies outside the range is clamped, and a NaN stays one. A range of one value has it at 0.5.
  double fraction(double value) const;
  double value(double fraction) const;

  bool operator==(const ValueScale&) const = default;

 private:
  double warped(double value) const;

  Range range_{};
  Scale kind_ = Scale::linear;
  double width_ = 0;
  double shrink_ = 1;
  double lo_ = 0;  ///< The range's ends, warped.
  double hi_ = 0;
};

struct Tick {
  double value;
  std::string label;
};

/// Round values within the range, rising, and no more than `most`.
std::vector<Tick> ticks_of(const ValueScale& scale, int most);

}  // namespace idx::viewer
