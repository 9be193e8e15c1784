#pragma once

// How a step's values map to the fractions 0 to 1 that are drawn, and which of them a volume shows.

#include <optional>
#include <vector>

#include "idx/source.hpp"
#include "model/state.hpp"

namespace idx::viewer {

struct ValueScale {
  Range range{};           ///< Of the step's finite values. Empty if it has none.
  bool estimated = false;  ///< The range was taken from a coarse level.

  bool varies() const { return range.min < range.max; }
  /// Whether there is enough on both sides of zero for zero to be the natural middle.
  bool is_signed() const;
  /// 0 at the minimum, 1 at the maximum, and 0.5 for constant data. What lies outside is clamped; a NaN stays one.
  double fraction(double value) const;
  double value(double fraction) const;
};

/// Piecewise linear over fractions, and constant past its ends.
struct Opacity {
  struct Point {
    double fraction;
    double opacity;
  };

  std::vector<Point> points{};
  double clear = 0;  ///< A fraction that is fully transparent. It fills the places that have no value.
  /// Holds all values that are not fully transparent. Absent where one interval would leave nothing out.
  std::optional<Range> visible_values{};
};

/// Hides the background, which is zero for signed data and otherwise the end of the range that most samples are
/// near, and shows the samples that are furthest from it. `samples` are some of the step's values.
Opacity default_opacity(const ValueScale& scale, const std::vector<double>& samples);

/// Decided before the first brick, so that colours and opacities stay as they are while the picture refines.
struct StepValues {
  Generation generation = 0;
  ValueScale scale{};
  bool has_nans = false;
  Opacity opacity{};  ///< For volumes only.
};

/// Waits for the source. Throws if the layer's field or step is unknown, or if the step is not online.
StepValues survey_values(Source& source, const Description& description, const Layer& layer);

}  // namespace idx::viewer
