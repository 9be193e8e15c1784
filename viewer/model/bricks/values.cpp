#include "model/bricks/values.hpp"

#include <algorithm>
#include <cmath>

namespace idx::viewer {
namespace {

constexpr double hidden_share = 0.8;    ///< Of the samples, nearest to the background first.
constexpr double graded_share = 0.995;  ///< The rest are as opaque as can be, so that one spike does not hide all.
constexpr double strongest_opacity = 0.7;
constexpr double constant_opacity = 0.02;
constexpr int ramp_pieces = 3;
constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

double quantile(const std::vector<double>& rising, double share) {
  return rising.empty() ? 0 : rising[std::lround(share * static_cast<double>(rising.size() - 1))];
}

ValueScale scale_for(const Colouring& colouring, const StepValues& values, const std::optional<Range>& all_steps) {
  Range range = colouring.range == RangeMode::fixed ? colouring.fixed : values.range;
  if (colouring.range == RangeMode::all_steps && all_steps) range.include(*all_steps);
  if (colouring.scale == Scale::log && colouring.range == RangeMode::step && range.min <= 0 && range.max > 0) {
    // No total tells the least positive value, but the coarse samples tell where most of them are.
    const auto least = std::ranges::upper_bound(values.quantiles, 0.0);
    if (least != values.quantiles.end()) range.min = std::clamp(*least, 1e-12 * range.max, 0.1 * range.max);
  }
  return ValueScale(range, colouring.scale, colouring.linear_width);
}

std::vector<OpacityPoint> default_opacity(const ValueScale& scale, const StepValues& values) {
  if (!scale.varies()) return {{0, 0}, {0.5, constant_opacity}, {1, strongest_opacity}};
  const double median = values.quantiles.empty() ? 0.5 : scale.fraction(quantile(values.quantiles, 0.5));
  const bool about_zero = scale.is_signed() && std::abs(median - 0.5) < 0.45;
  const double clear = about_zero ? scale.fraction(0) : (median > 2.0 / 3 ? 1 : 0);
  std::vector<double> distances = values.quantiles;
  for (double& distance : distances) distance = std::abs(scale.fraction(distance) - clear);
  std::ranges::sort(distances);
  const double usual = quantile(distances, 0.5);
  // Where the coarse samples show only background, the features are small, and the range is all that is known.
  const double seen = quantile(distances, graded_share);
  const double full = seen - usual > 0.01 ? seen : (usual + std::max(clear, 1 - clear)) / 2;
  const double start =
      std::clamp(quantile(distances, hidden_share), std::lerp(usual, full, 0.1), std::lerp(usual, full, 0.5));
  std::vector<OpacityPoint> ramps;
  for (int piece = -ramp_pieces - 1; piece <= ramp_pieces; ++piece) {
    const double way = static_cast<double>(piece < 0 ? -piece - 1 : piece) / ramp_pieces;
    ramps.push_back({clear + (piece < 0 ? -1 : 1) * std::lerp(start, full, way), strongest_opacity * way * way});
  }
  std::vector<OpacityPoint> points{{0, opacity_at(ramps, 0)}};
  for (const OpacityPoint& point : ramps) {
    if (point.fraction > 0 && point.fraction < 1) points.push_back(point);
  }
  points.push_back({1, opacity_at(ramps, 1)});
  return points;
}

std::vector<OpacityPoint> opacity_for(const Layer& layer, const ValueScale& scale, const StepValues& values) {
  return layer.opacity.empty() ? default_opacity(scale, values) : layer.opacity;
}

double opacity_at(std::span<const OpacityPoint> points, double fraction) {
  if (points.empty()) return 0;
  const auto above = std::ranges::upper_bound(points, fraction, {}, &OpacityPoint::fraction);
  if (above == points.begin()) return above->opacity;
  const OpacityPoint& below = above[-1];
  if (above == points.end()) return below.opacity;
  return std::lerp(below.opacity, above->opacity, (fraction - below.fraction) / (above->fraction - below.fraction));
}

std::optional<Range> visible_values(std::span<const OpacityPoint> points, const ValueScale& scale) {
  if (!scale.varies()) return std::nullopt;
  Range visible;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points[i].opacity <= 0) continue;
    visible.include({i == 0 ? -infinity : scale.value(points[i - 1].fraction),
                     i + 1 == points.size() ? infinity : scale.value(points[i + 1].fraction)});
  }
  // What is left out gets one filler. Were both ends left out, the ray caster would interpolate from that filler to
  // the other end, through the values that show, and make walls of the bricks' faces.
  if (std::isfinite(visible.min)) visible.max = infinity;
  if (visible == Range{-infinity, infinity}) return std::nullopt;
  return visible;
}

std::vector<double> levels_for(const Layer& layer, const StepValues& values) {
  std::vector<double> levels = layer.values;
  std::ranges::sort(levels);
  if (!levels.empty() || !(values.range.min < values.range.max)) return levels;
  const int count = layer.kind == LayerKind::isosurface ? 1 : layer.count;
  for (int i = 1; i <= count; ++i) levels.push_back(std::lerp(values.range.min, values.range.max, i / (count + 1.0)));
  return levels;
}

}  // namespace idx::viewer
