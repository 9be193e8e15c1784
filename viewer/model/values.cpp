#include "model/values.hpp"

#include <algorithm>
#include <cmath>

namespace idx::viewer {
namespace {

constexpr std::int64_t most_surveyed_samples = 32768;
constexpr double hidden_share = 0.75;   ///< Of the samples, nearest to the background first.
constexpr double graded_share = 0.995;  ///< The rest are as opaque as can be, so that one spike does not hide all.
constexpr double strongest_opacity = 0.7;
constexpr double constant_opacity = 0.02;
constexpr int ramp_pieces = 8;
constexpr double infinity = std::numeric_limits<double>::infinity();

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

std::vector<double> coarse_values(Source& source, const Description& description, const Layer& layer) {
  ReadRequest request{.field = layer.field, .step = layer.step, .missing = OnMissing::coarser};
  request.damaged = OnDamage::fill;
  for (int level = 0; level <= description.bits.finest_level(); ++level) {
    const Lattice samples = lattice_in(description.box, description.bits.stride(level));
    if (samples.empty()) continue;
    if (!request.samples.empty() && samples.volume() > most_surveyed_samples) break;
    request.samples = samples;
  }
  std::vector<std::byte> bytes(result_bytes(description, request));
  source.read(request, bytes);
  const Field& field = description.field(layer.field);
  std::vector<double> values;
  for (std::size_t at = 0; at < bytes.size(); at += field.sample_bytes()) {
    values.push_back(value_of(field, &bytes[at], layer.component));
  }
  return values;
}

}  // namespace

bool ValueScale::is_signed() const {
  return varies() && std::min(-range.min, range.max) > 0.1 * std::max(-range.min, range.max);
}

double ValueScale::fraction(double value) const {
  if (!varies()) return std::isnan(value) ? value : 0.5;
  // Halving keeps the widest ranges finite, but would round the narrowest away.
  const double shrink = std::isinf(range.max - range.min) ? 0.5 : 1;
  return std::clamp((shrink * value - shrink * range.min) / (shrink * range.max - shrink * range.min), 0.0, 1.0);
}

double ValueScale::value(double fraction) const { return std::lerp(range.min, range.max, fraction); }

Opacity default_opacity(const ValueScale& scale, const std::vector<double>& samples) {
  if (!scale.varies()) return {.points = {{0, 0}, {0.5, constant_opacity}}};
  std::vector<double> fractions;
  for (const double value : samples) {
    if (!std::isnan(value)) fractions.push_back(scale.fraction(value));
  }
  Opacity opacity;
  opacity.clear = scale.is_signed() ? scale.fraction(0) : (quantile(fractions, 0.5) > 2.0 / 3 ? 1 : 0);

  std::vector<double> distances = fractions;
  for (double& distance : distances) distance = std::abs(distance - opacity.clear);
  // Where the coarse samples show only background, the features are small, and the range is all that is known.
  const double seen = quantile(distances, graded_share);
  const double full = seen > 0.01 ? seen : 0.5 * std::max(opacity.clear, 1 - opacity.clear);
  const double start = std::clamp(quantile(distances, hidden_share), 0.15 * full, 0.7 * full);
  for (int piece = 0; piece <= ramp_pieces; ++piece) {
    const double way = static_cast<double>(piece) / ramp_pieces;
    for (const double side : {-1, 1}) {
      opacity.points.push_back({opacity.clear + side * std::lerp(start, full, way), strongest_opacity * way * way});
    }
  }
  std::ranges::sort(opacity.points, {}, &Opacity::Point::fraction);
  if (opacity.clear == 0) opacity.visible_values = Range{scale.value(start), infinity};
  if (opacity.clear == 1) opacity.visible_values = Range{-infinity, scale.value(1 - start)};
  return opacity;
}

StepValues survey_values(Source& source, const Description& description, const Layer& layer) {
  const StepSummary summary = source.describe_step(layer.step, layer.field);
  if (summary.state != StepState::online) {
    throw Error(summary.state == StepState::offline ? ErrorCode::offline : ErrorCode::damaged, summary.problem);
  }
  StepValues values{.generation = summary.step.generation};
  if (const FieldSummary* field = summary.field(layer.field)) {
    const Totals& totals =
        layer.component == value_or_magnitude ? field->value_or_magnitude : field->components.at(layer.component);
    values.scale = {.range = totals.range, .estimated = field->estimated};
    values.has_nans = totals.nans > 0;
  }
  if (layer.mode == Mode::volume) {
    values.opacity = default_opacity(values.scale, coarse_values(source, description, layer));
  }
  return values;
}

}  // namespace idx::viewer
