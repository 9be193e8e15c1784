#include "read/summary.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/overview.hpp"
#include "core/scan.hpp"
#include "idx/error.hpp"
#include "read/field_reader.hpp"
#include "read/stored_levels.hpp"

namespace idx {
namespace {

constexpr std::int64_t estimate_bytes = std::int64_t{1} << 20;

FieldSummary summary_of(const Field& field, const std::vector<Totals>& channels, bool estimated) {
  return {.name = field.name,
          .components = {channels.begin(), channels.begin() + field.components},
          .value_or_magnitude = channels.back(),
          .estimated = estimated};
}

/// Fill values are not data, so they stay out of the estimate.
FieldSummary estimate(const Description& description, FieldReader& reader, StepSummary& summary) {
  const Field& field = reader.field();
  const std::size_t size = field.sample_bytes();
  const auto most = std::max<std::int64_t>(1, estimate_bytes / static_cast<std::int64_t>(size));
  Lattice samples = overview(description.bits, description.box, most);
  // A thin box may lie on fine levels alone, and an estimate must be quick.
  if (samples.volume() > most) samples = {};
  Bytes values(samples.volume() * size);
  std::vector states(samples.volume(), SampleState::never_written);
  try {
    ReadJob job({.field = reader.inputs().front(), .missing = OnMissing::fill, .damaged = OnDamage::fill});
    if (!samples.empty()) reader.read(job, Target::of(samples, size, values.data(), states.data()));
    if (job.report().damaged_samples > 0) summary.problem = "some blocks are damaged; idx verify lists them";
  } catch (const Error& error) {
    // Other fields deserve their summaries.
    if (error.code() != ErrorCode::unsupported || description.fields.size() == 1) throw;
    summary.problem = error.what();
  }
  std::int64_t kept = 0;
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (!is_filled(states[i])) std::memmove(&values[size * kept++], &values[size * i], size);
  }
  std::vector<Scan> scans(channel_count(field));
  scan_samples(field, dense<const std::byte>(values.data(), {kept, 1, 1}, size), {kept, 1, 1}, scans);
  std::vector<Totals> channels;
  channels.reserve(scans.size());
  for (const Scan& scan : scans) channels.push_back(scan.totals);
  return summary_of(field, channels, true);
}

FieldSummary totals_of(const Description& description, FieldReader& reader, StepSummary& summary) {
  const StepRecord* record = reader.step().record();
  const std::optional<Operand> channel = reader.stored_channel(value_or_magnitude);
  if (record == nullptr || !channel || !reader.ranges_hold(Search::first_files)) {
    return estimate(description, reader, summary);
  }
  const FieldRecord& stored = *record->field(channel->field);
  // The header may have gained units since, so the two fields need not be equal.
  if (stored.field.components == reader.field().components) return summary_of(stored.field, stored.channels, false);
  return summary_of(reader.field(), {stored.channels[channel_of(stored.field, channel->component)]}, false);
}

/// Nothing bounds what arithmetic makes of an error.
double error_of(const StepRecord& record, const FieldReader& reader) {
  double error = 0;
  for (const int input : reader.inputs()) error = std::max(error, record.field(input)->error);
  const std::optional<Operand> channel = reader.stored_channel(0);
  if (!channel) return error > 0 ? std::numeric_limits<double>::infinity() : 0;
  return channel->component == value_or_magnitude ? error * std::sqrt(record.field(channel->field)->field.components)
                                                  : error;
}

void add_field(const Description& description, FieldReader reader, bool with_boxes, StepSummary& summary) {
  if (!reader.is_held()) return;
  FieldSummary field = totals_of(description, reader, summary);
  const StepRecord* record = reader.step().record();
  if (record != nullptr) field.error = error_of(*record, reader);
  field.reduced = reader.is_reduced();
  if (record != nullptr && reader.inputs().size() == 1) {
    const FieldRecord& stored = *record->field(reader.inputs().front());
    field.level_shares = StoredLevels(stored.stored).shares(description.box, description.bits.finest_level());
    if (with_boxes) field.stored = stored.stored;
  }
  summary.fields.push_back(std::move(field));
}

void summarize(const Description& description, StepReader& reader, const std::string& name, StepSummary& summary) {
  summary.step.generation = reader.generation();
  const StepRecord* record = reader.record();
  if (record != nullptr) {
    summary.attributes = record->attributes;
    summary.stored_bytes = record->stored_bytes;
  }
  if (!name.empty()) return add_field(description, {description, reader, name}, true, summary);
  for (const Field& field : description.fields)
    add_field(description, {description, reader, field.name}, false, summary);
}

}  // namespace

StepSummary summarize_step(const Snapshot& snapshot, const StepEntry& step, const std::string& field) {
  if (!field.empty()) resolve_field(snapshot.description, field);
  StepSummary summary{.step = step};
  try {
    summarize(snapshot.description, *snapshot.open_step(step), field, summary);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::offline && error.code() != ErrorCode::damaged) throw;
    summary.state = error.code() == ErrorCode::offline ? StepState::offline : StepState::damaged;
    summary.problem = error.what();
  }
  return summary;
}

}  // namespace idx
