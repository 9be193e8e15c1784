#include "idx/histogram.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/overview.hpp"
#include "core/parts.hpp"
#include "core/text.hpp"
#include "idx/source.hpp"

namespace idx {
namespace {

constexpr int most_bins = 65536;
constexpr std::int64_t part_bytes = std::int64_t{8} << 20;
/// How far logarithmic bins reach below their top where the range has no positive bottom.
constexpr double least_ratio = 1e-8;

void check(const Description& description, const Field& field, const HistogramRequest& request) {
  description.step(request.step);
  check_component(field, request.component);
  if (request.bins < 1 || request.bins > most_bins) refuse("choose from 1 to " + std::to_string(most_bins) + " bins");
  if (request.most_samples < 0) refuse("the number of samples to count must not be negative");
  if (const auto& range = request.range;
      range && (range->empty() || std::isinf(range->min) || std::isinf(range->max))) {
    refuse("the histogram's range must be two finite numbers, the smaller one first");
  }
  if (request.box && (request.box->empty() || !description.box.contains(*request.box))) {
    refuse("the box " + to_string(*request.box) + " is empty or reaches outside the data; choose one inside " +
           to_string(description.box));
  }
}

Lattice samples_to_count(const Description& description, const HistogramRequest& request) {
  const Box box = request.box.value_or(description.box);
  return request.most_samples > 0 ? overview(description.bits, box, request.most_samples) : lattice_in(box);
}

std::vector<double> edges_of(Range range, const HistogramRequest& request) {
  if (range.empty()) range = {0, 1};
  if (request.logarithmic) {
    if (range.max <= 0) range.max = 1;
    if (range.min <= 0) range.min = std::max(range.max * least_ratio, std::numeric_limits<double>::denorm_min());
  }
  std::vector<double> edges{range.min};
  for (int i = 1; i < request.bins; ++i) {
    const double fraction = static_cast<double>(i) / request.bins;
    const double edge = request.logarithmic ? std::exp2(std::lerp(std::log2(range.min), std::log2(range.max), fraction))
                                            : std::lerp(range.min, range.max, fraction);
    edges.push_back(std::clamp(edge, edges.back(), range.max));
  }
  edges.push_back(range.max);
  return edges;
}

const FieldSummary& held_field(const StepSummary& summary, const std::string& field) {
  summary.check_online();
  if (const FieldSummary* held = summary.field(field)) return *held;
  throw Error(ErrorCode::never_written,
              "field " + in_quotes(field) + " was never written at step " + std::to_string(summary.step.number));
}

void count(Histogram& histogram, double value) {
  const std::vector<double>& edges = histogram.edges;
  if (std::isnan(value)) {
    ++histogram.nans;
  } else if (value < edges.front()) {
    ++histogram.below;
  } else if (value > edges.back()) {
    ++histogram.above;
  } else {
    ++histogram.counts[std::upper_bound(edges.begin(), edges.end() - 1, value) - edges.begin() - 1];
  }
}

}  // namespace

void Histogram::add(const Histogram& part) {
  if (part.counts.size() != counts.size()) refuse("the histograms have different bins");
  std::ranges::transform(counts, part.counts, counts.begin(), std::plus{});
  below += part.below;
  above += part.above;
  nans += part.nans;
  missing += part.missing;
}

Histogram begin_histogram(Source& source, const HistogramRequest& request) {
  const Description description = source.describe();
  check(description, resolve_field(description, request.field), request);
  const StepSummary summary = source.describe_step(request.step, request.field);
  const FieldSummary& field = held_field(summary, request.field);
  const Totals& totals = request.component < 0 ? field.value_or_magnitude : field.components[request.component];
  return {.generation = request.generation != 0 ? request.generation : summary.step.generation,
          .samples = samples_to_count(description, request),
          .edges = edges_of(request.range.value_or(totals.range), request),
          .counts = std::vector<std::uint64_t>(request.bins)};
}

Histogram count_histogram(Source& source, const HistogramRequest& request, const Histogram& begun,
                          const Lattice& part) {
  const Field field = resolve_field(source.describe(), request.field);
  const std::size_t size = field.sample_bytes();
  Histogram histogram{begun.generation, begun.samples, begun.edges, std::vector<std::uint64_t>(begun.counts.size())};
  for_each_part(part, part_bytes / static_cast<std::int64_t>(size), [&](const Lattice& samples) {
    std::vector<std::byte> values(samples.volume() * size);
    const ReadReport report = source.read({.field = request.field,
                                           .step = request.step,
                                           .samples = samples,
                                           .missing = OnMissing::coarser,
                                           .damaged = OnDamage::fill,
                                           .generation = begun.generation,
                                           .with_states = true},
                                          values);
    for (std::size_t i = 0; i * size < values.size(); ++i) {
      if (!report.states.empty() && report.states[i] >= SampleState::never_written) {
        ++histogram.missing;
      } else {
        count(histogram, value_of(field, &values[i * size], request.component));
      }
    }
  });
  return histogram;
}

Histogram Source::histogram(const HistogramRequest& request) {
  const Histogram begun = begin_histogram(*this, request);
  return count_histogram(*this, request, begun, begun.samples);
}

}  // namespace idx
