#include "read/field_reader.hpp"

#include <algorithm>
#include <set>

#include "core/parts.hpp"
#include "core/text.hpp"
#include "read/range_pyramid.hpp"

namespace idx {
namespace {

/// Bounds an expression's buffers.
constexpr std::int64_t part_bytes = std::int64_t{16} << 20;
constexpr std::uint64_t patch_cache_bytes = std::uint64_t{64} << 20;

}  // namespace

FieldReader::FieldReader(const Description& description, StepReader& step, std::string_view text)
    : description_(description), step_(step), field_(resolve_field(description, text)) {
  const auto stored = std::ranges::find(description.fields, text, &Field::name);
  if (stored != description.fields.end()) {
    inputs_ = {static_cast<int>(stored - description.fields.begin())};
    return;
  }
  expression_ = std::make_unique<Expression>(description, text);
  std::set<int> inputs;
  for (const Operand& operand : expression_->operands()) inputs.insert(operand.field);
  inputs_.assign(inputs.begin(), inputs.end());
}

bool FieldReader::is_held() const {
  const StepRecord* record = step_.record();
  return record == nullptr || std::ranges::all_of(inputs_, [&](int input) { return record->field(input) != nullptr; });
}

const StepRecord* FieldReader::sound_record() const {
  try {
    return step_.record();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged) throw;
    return nullptr;
  }
}

bool FieldReader::is_reduced() const {
  const StepRecord* record = sound_record();
  const auto lost_cells = [&](int input) { return record->field(input) != nullptr && record->field(input)->reduced; };
  return record != nullptr && std::ranges::any_of(inputs_, lost_cells);
}

const FieldRecord* FieldReader::with_gaps(int input) const {
  const StepRecord* record = sound_record();
  const FieldRecord* stored = record != nullptr ? record->field(input) : nullptr;
  return stored != nullptr && stored->partial ? stored : nullptr;
}

void FieldReader::read(ReadJob& job, const Target& target) {
  if (!expression_) return read_stored(job, target);
  std::size_t widest = 0;
  for (const int input : inputs_) widest = std::max(widest, description_.fields[input].sample_bytes());
  const auto bytes = static_cast<std::int64_t>(widest + sizeof(double) * (expression_->operands().size() + 1));
  for_each_part(target.samples, part_bytes / bytes, [&](const Lattice& part) { evaluate(job, target.select(part)); });
}

void FieldReader::read_parts(ReadJob& job, const Target& target, std::span<const Lattice> parts) {
  if (!expression_ && with_gaps(job.policy().field) == nullptr) return step_.read_parts(job, target, parts);
  for (const Lattice& part : parts) read(job, target.select(part));
}

/// Blocks hold zeros where patches left gaps. Only the record tells those from data.
void FieldReader::read_stored(ReadJob& job, const Target& target) {
  const FieldRecord* stored = with_gaps(job.policy().field);
  if (stored == nullptr) return step_.read(job, target);
  std::vector<Lattice> parts;
  std::int64_t in_gaps = target.samples.volume();
  for (const Box& given : stored->blocks->given_in(target.samples.bounds())) {
    if (const Lattice part = intersect(target.samples, given); !part.empty())
      in_gaps -= parts.emplace_back(part).volume();
  }
  if (in_gaps == 0) return step_.read(job, target);
  job.never_written(in_gaps, "field " + in_quotes(stored->field.name) + ", step " +
                                 std::to_string(step_.record()->step.number) + ", all or part of region " +
                                 to_string(target.samples.bounds()));
  target.fill({}, SampleState::never_written);
  // Small patches share blocks.
  BlockCache blocks(patch_cache_bytes);
  ReadPolicy policy = job.policy();
  if (policy.cache == nullptr) policy.cache = &blocks;
  ReadJob inner(policy);
  for (const Lattice& part : parts) step_.read(inner, target.select(part));
  job.add(inner);
}

void FieldReader::evaluate(ReadJob& job, const Target& target) {
  const std::size_t count = target.samples.volume();
  const std::vector<Operand>& operands = expression_->operands();
  std::vector<std::vector<double>> values(operands.size(), std::vector<double>(count));
  std::vector<SampleState> worst(count);
  for (const int input : inputs_) {
    const Field& field = description_.fields[input];
    const std::size_t size = field.sample_bytes();
    Bytes samples(count * size);
    std::vector<SampleState> states(count);
    ReadPolicy policy = job.policy();
    policy.field = input;
    ReadJob inner(policy);
    read_stored(inner, Target::of(target.samples, size, samples.data(), states.data()));
    job.take_causes(inner);
    std::ranges::transform(worst, states, worst.begin(), [](SampleState a, SampleState b) { return std::max(a, b); });
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (operands[k].field != input) continue;
      for (std::size_t i = 0; i < count; ++i) values[k][i] = value_of(field, &samples[i * size], operands[k].component);
    }
  }
  std::vector<double> results(count);
  expression_->evaluate(values, results);
  // What comes of a fill value would look like data.
  for (std::size_t i = 0; i < count; ++i) results[i] = is_filled(worst[i]) ? 0 : results[i];
  target.store(dense(std::as_bytes(std::span(results)).data(), target.samples.count, sizeof(double)));
  target.mark(worst);
  job.count(worst);
}

std::optional<Operand> FieldReader::stored_channel(int component) const {
  if (!expression_) return Operand{inputs_.front(), component};
  return expression_->is_plain() ? std::optional(expression_->operands().front()) : std::nullopt;
}

bool FieldReader::ranges_hold(Search search) const {
  return stored_channel(value_or_magnitude) && step_.ranges_hold(inputs_.front(), search);
}

std::unique_ptr<RangePyramid> FieldReader::pyramid(int component) const {
  const Operand channel = stored_channel(component).value_or(Operand{});
  return step_.pyramid(channel.field, channel.component);
}

}  // namespace idx
