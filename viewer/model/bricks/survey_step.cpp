#include "model/bricks/survey_step.hpp"

#include <algorithm>
#include <cmath>

namespace idx::viewer {
namespace {

constexpr std::int64_t most_surveyed_samples = 32768;
constexpr std::size_t most_quantiles = 1001;

const Totals& totals_of(const FieldSummary& field, const Quantity& quantity) {
  return quantity.component == value_or_magnitude ? field.value_or_magnitude : field.components.at(quantity.component);
}

Lattice coarse_samples(const Description& description) {
  Lattice chosen;
  for (int level = 0; level <= description.bits.finest_level(); ++level) {
    const Lattice samples = lattice_in(description.box, description.bits.stride(level));
    if (samples.empty()) continue;
    if (!chosen.empty() && samples.volume() > most_surveyed_samples) break;
    chosen = samples;
  }
  return chosen;
}

std::vector<double> coarse_quantiles(Source& source, const Description& description, const Quantity& quantity,
                                     std::int64_t step) {
  const ReadRequest request{.field = quantity.field,
                            .step = step,
                            .samples = coarse_samples(description),
                            .missing = OnMissing::coarser,
                            .damaged = OnDamage::fill,
                            .with_states = true};
  std::vector<std::byte> bytes(result_bytes(description, request));
  const std::vector<SampleState> states = source.read(request, bytes).states;
  const Field field = resolve_field(description, quantity.field);
  std::vector<double> values;
  for (std::int64_t i = 0; i < request.samples.volume(); ++i) {
    const double value = value_of(field, &bytes[i * field.sample_bytes()], quantity.component);
    if (std::isfinite(value) && (states.empty() || states[i] < SampleState::never_written)) values.push_back(value);
  }
  std::ranges::sort(values);
  if (values.size() <= most_quantiles) return values;
  std::vector<double> quantiles(most_quantiles);
  for (std::size_t i = 0; i < most_quantiles; ++i) {
    quantiles[i] = quantile(values, static_cast<double>(i) / (most_quantiles - 1));
  }
  return quantiles;
}

}  // namespace

StepValues survey_values(Source& source, const Description& description, const Quantity& quantity, std::int64_t step) {
  const StepSummary summary = source.describe_step(step, quantity.field);
  summary.check_online();
  StepValues values{.generation = summary.step.generation};
  const FieldSummary* field = summary.field(quantity.field);
  if (field == nullptr) return values;
  const Totals& totals = totals_of(*field, quantity);
  values.range = totals.range;
  for (std::size_t i = 0; i < std::min<std::size_t>(3, field->components.size()); ++i) {
    values.component_range.include(field->components[i].range);
  }
  values.estimated = field->estimated;
  values.has_nans = totals.nans > 0;
  values.error = field->error;
  values.stored = field->stored;
  values.reduced = field->reduced;
  values.quantiles = coarse_quantiles(source, description, quantity, step);
  return values;
}

StepValues survey_range(Source& source, const Quantity& quantity, std::int64_t step) {
  const StepSummary summary = source.describe_step(step, quantity.field);
  const FieldSummary* field = summary.field(quantity.field);
  if (field == nullptr) return {};
  return {.range = totals_of(*field, quantity).range, .estimated = field->estimated};
}

}  // namespace idx::viewer
