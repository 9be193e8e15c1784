#pragma once

// What is known of a step's values before the first brick, so that colours and opacities stay as they are while the
// picture refines.

#include <optional>
#include <span>
#include <vector>

#include "idx/description.hpp"
#include "model/state/scale.hpp"

namespace idx::viewer {

struct StepValues {
  Generation generation = 0;
  Range range{};            ///< Of the finite values. Empty if there are none.
  Range component_range{};  ///< Of the first three components together, for RGB.
  bool estimated = false;   ///< The ranges were taken from a coarse level.
  bool has_nans = false;
  double error = 0;  ///< The most by which lossy storage changed a value.
  std::vector<Coverage> stored{};
  bool reduced = false;  ///< AMR data, of which some cells were dropped.
  /// Evenly spaced quantiles of a coarse level's finite values, rising.
  std::vector<double> quantiles{};
};

/// The value below which `share` of them lie. 0 if there are none.
double quantile(const std::vector<double>& rising, double share);

/// `all_steps` is the range over all steps, as far as it is known. Only RangeMode::all_steps uses it.
ValueScale scale_for(const Colouring& colouring, const StepValues& values, const std::optional<Range>& all_steps = {});

/// Hides the background, which is zero for signed data and otherwise the end of the range that most samples are
/// near, and shows the samples that are furthest from it.
std::vector<OpacityPoint> default_opacity(const ValueScale& scale, const StepValues& values);

/// The layer's own function, or the default one.
std::vector<OpacityPoint> opacity_for(const Layer& layer, const ValueScale& scale, const StepValues& values);

/// Linear between the points, and constant past the ends.
double opacity_at(std::span<const OpacityPoint> points, double fraction);

/// Holds all values that are not fully transparent, and leaves out the low end if that is clear, or else the high
/// one. Absent if neither is.
std::optional<Range> visible_values(std::span<const OpacityPoint> points, const ValueScale& scale);

/// The values of a layer's contours or isosurfaces: its own, or those that suit the step's range.
std::vector<double> levels_for(const Layer& layer, const StepValues& values);

}  // namespace idx::viewer
