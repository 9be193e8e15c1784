#include "wire/messages.hpp"
#include "wire/text.hpp"

namespace idx::wire {
namespace {

v1::Match match_to_wire(const Match& match) {
  v1::Match message;
  message.set_step(match.step);
  *message.mutable_position() = to_wire(match.position);
  if (const auto* value = std::get_if<double>(&match.value)) message.set_real(*value);
  if (const auto* value = std::get_if<std::int64_t>(&match.value)) message.set_signed_integer(*value);
  if (const auto* value = std::get_if<std::uint64_t>(&match.value)) message.set_unsigned_integer(*value);
  return message;
}

decltype(Match::value) value_from_wire(const v1::Match& message) {
  switch (message.value_case()) {
    case v1::Match::kReal: return message.real();
    case v1::Match::kSignedInteger: return message.signed_integer();
    case v1::Match::kUnsignedInteger: return message.unsigned_integer();
    case v1::Match::VALUE_NOT_SET: break;
  }
  refuse("a match has no value");
}

}  // namespace

v1::ReadRequest to_wire(const ReadRequest& request) {
  v1::ReadRequest message;
  message.set_field(as_utf8(request.field));
  message.set_step(request.step);
  *message.mutable_samples() = to_wire(request.samples);
  message.set_missing(static_cast<v1::OnMissing>(request.missing));  // `automatic` is UNSPECIFIED.
  message.set_damaged(enum_to_wire<v1::OnDamage>(request.damaged));
  message.set_generation(request.generation);
  message.set_rate(request.rate);
  message.set_with_states(request.with_states);
  return message;
}

ReadRequest from_wire(const v1::ReadRequest& message) {
  if (!v1::OnMissing_IsValid(message.missing())) {
    refuse(std::to_string(message.missing()) + " is no known rule for missing samples");
  }
  ReadRequest request{.field = message.field(),
                      .step = message.step(),
                      .samples = from_wire(message.samples()),
                      .missing = static_cast<OnMissing>(message.missing()),
                      .generation = message.generation(),
                      .rate = message.rate(),
                      .with_states = message.with_states()};
  if (message.damaged() != v1::ON_DAMAGE_UNSPECIFIED) {
    request.damaged = enum_from_wire(message.damaged(), OnDamage::fill, "rule for damaged samples");
  }
  return request;
}

v1::ReadReport to_wire(const ReadReport& report) {
  v1::ReadReport message;
  message.set_generation(report.generation);
  message.set_filled_samples(report.filled_samples);
  message.set_coarser_samples(report.coarser_samples);
  message.set_damaged_samples(report.damaged_samples);
  message.set_stored_bytes(report.stored_bytes);
  for (const std::string& warning : report.warnings) message.add_warnings(as_utf8(warning));
  return message;
}

ReadReport from_wire(const v1::ReadReport& message) {
  return {.generation = message.generation(),
          .filled_samples = message.filled_samples(),
          .coarser_samples = message.coarser_samples(),
          .damaged_samples = message.damaged_samples(),
          .stored_bytes = message.stored_bytes(),
          .warnings = {message.warnings().begin(), message.warnings().end()}};
}

v1::FindRequest to_wire(const FindRequest& request) {
  v1::FindRequest message;
  message.set_field(as_utf8(request.field));
  message.set_kind(enum_to_wire<v1::FindKind>(request.kind));
  message.set_threshold(request.threshold);
  if (request.step) message.set_step(*request.step);
  if (request.component != value_or_magnitude) message.set_component(request.component);
  message.set_limit(request.limit);
  return message;
}

FindRequest from_wire(const v1::FindRequest& message) {
  FindRequest request{.field = message.field(),
                      .kind = enum_from_wire(message.kind(), FindKind::below, "kind of find"),
                      .threshold = message.threshold()};
  if (message.has_step()) request.step = message.step();
  if (message.has_component()) request.component = message.component();
  if (message.has_limit()) request.limit = message.limit();
  return request;
}

v1::FindResponse to_wire(const FindResult& result) {
  v1::FindResponse message;
  for (const Match& match : result.matches) *message.add_matches() = match_to_wire(match);
  message.set_truncated(result.truncated);
  message.set_stored_bytes(result.stored_bytes);
  for (const std::string& warning : result.warnings) message.add_warnings(as_utf8(warning));
  return message;
}

FindResult from_wire(const v1::FindResponse& message) {
  FindResult result{.truncated = message.truncated(),
                    .stored_bytes = message.stored_bytes(),
                    .warnings = {message.warnings().begin(), message.warnings().end()}};
  for (const v1::Match& match : message.matches()) {
    result.matches.push_back({match.step(), from_wire(match.position()), value_from_wire(match)});
  }
  return result;
}

v1::HistogramRequest to_wire(const HistogramRequest& request) {
  v1::HistogramRequest message;
  message.set_field(as_utf8(request.field));
  message.set_step(request.step);
  if (request.component != value_or_magnitude) message.set_component(request.component);
  message.set_bins(request.bins);
  if (request.range) *message.mutable_range() = to_wire(*request.range);
  message.set_logarithmic(request.logarithmic);
  if (request.box) *message.mutable_box() = to_wire(*request.box);
  message.set_most_samples(request.most_samples);
  message.set_generation(request.generation);
  return message;
}

HistogramRequest from_wire(const v1::HistogramRequest& message) {
  HistogramRequest request{.field = message.field(),
                           .step = message.step(),
                           .logarithmic = message.logarithmic(),
                           .generation = message.generation()};
  if (message.has_component()) request.component = message.component();
  if (message.has_bins()) request.bins = message.bins();
  if (message.has_range()) request.range = from_wire(message.range());
  if (message.has_box()) request.box = from_wire(message.box());
  if (message.has_most_samples()) request.most_samples = message.most_samples();
  return request;
}

v1::Histogram to_wire(const Histogram& histogram) {
  v1::Histogram message;
  message.set_generation(histogram.generation);
  *message.mutable_samples() = to_wire(histogram.samples);
  message.mutable_edges()->Add(histogram.edges.begin(), histogram.edges.end());
  message.mutable_counts()->Add(histogram.counts.begin(), histogram.counts.end());
  message.set_below(histogram.below);
  message.set_above(histogram.above);
  message.set_nans(histogram.nans);
  message.set_missing(histogram.missing);
  return message;
}

Histogram from_wire(const v1::Histogram& message) {
  if (message.counts().empty() || message.edges_size() != message.counts_size() + 1) {
    refuse("a histogram needs bins, and one edge more");
  }
  return {.generation = message.generation(),
          .samples = from_wire(message.samples()),
          .edges = {message.edges().begin(), message.edges().end()},
          .counts = {message.counts().begin(), message.counts().end()},
          .below = message.below(),
          .above = message.above(),
          .nans = message.nans(),
          .missing = message.missing()};
}

}  // namespace idx::wire
