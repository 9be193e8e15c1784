#include "read/read_job.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

Index3 y_first(const Index3& index) { return {index[1], index[2], index[0]}; }

}  // namespace

Target Target::of(const Lattice& samples, std::size_t sample_bytes, std::byte* bytes, SampleState* states) {
  return {samples, dense(bytes, samples.count, sample_bytes), sample_bytes,
          dense(reinterpret_cast<std::byte*>(states), samples.count, 1)};
}

Target Target::select(const Lattice& part) const {
  return {part, memory.select(samples, part), sample_bytes,
          states.data == nullptr ? states : states.select(samples, part)};
}

void Target::store(const ConstSamples& values, SampleState state) const {
  if (samples.count[0] == 1) {
    // Rows of one sample would be all overhead, so the inner loop runs along y.
    copy_samples({values.data, y_first(values.step)}, {memory.data, y_first(memory.step)}, y_first(samples.count),
                 sample_bytes);
  } else {
    copy_samples(values, memory, samples.count, sample_bytes);
  }
  mark_all(state);
}

void Target::fill(std::byte value, SampleState state) const {
  const Bytes sample(sample_bytes, value);
  store({sample.data(), {}}, state);
}

void Target::mark_all(SampleState state) const {
  const auto byte = static_cast<std::byte>(state);
  if (states.data != nullptr) copy_samples({&byte, {}}, states, samples.count, 1);
}

void Target::mark(std::span<const SampleState> each) const {
  if (states.data != nullptr)
    copy_samples(dense(std::as_bytes(each).data(), samples.count, 1), states, samples.count, 1);
}

void ReadJob::add(Count& count, std::int64_t samples, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (count.samples == 0 && !text.empty()) count.first = text;
  count.samples += samples;
}

void ReadJob::never_written(std::int64_t samples, const std::string& place) {
  if (policy_.missing == OnMissing::error) {
    throw Error(ErrorCode::never_written,
                place + " was never written; to read it anyway, set missing to fill or coarser");
  }
  add(filled_, samples, place);
}

void ReadJob::damaged(std::int64_t samples, const std::string& place, const std::string& problem) {
  if (policy_.damaged == OnDamage::error) {
    throw Error(ErrorCode::damaged, place + " is damaged: " + problem + "; to salvage the rest, set damaged to fill");
  }
  add(damaged_, samples, place + ": " + problem);
}

void ReadJob::coarser(std::int64_t samples, const std::string& place) { add(coarser_, samples, place); }

void ReadJob::add(const ReadJob& inner) {
  take_causes(inner);
  count(SampleState::coarser, inner.coarser_.samples);
  count(SampleState::never_written, inner.filled_.samples);
  count(SampleState::damaged, inner.damaged_.samples);
}

void ReadJob::take_causes(const ReadJob& inner) {
  add(filled_, 0, inner.filled_.first);
  add(coarser_, 0, inner.coarser_.first);
  add(damaged_, 0, inner.damaged_.first);
  fetched(inner.stored_bytes_);
  for (const std::string& warning : inner.warnings_) warn(warning);
}

void ReadJob::count(SampleState state, std::int64_t samples) {
  if (state == SampleState::coarser) add(coarser_, samples, "");
  if (state == SampleState::never_written) add(filled_, samples, "");
  if (state == SampleState::damaged) add(damaged_, samples, "");
}

void ReadJob::count(std::span<const SampleState> states) {
  for (const SampleState state : {SampleState::coarser, SampleState::never_written, SampleState::damaged}) {
    count(state, std::ranges::count(states, state));
  }
}

void ReadJob::warn(const std::string& warning) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
}

ReadReport ReadJob::report(bool warn_of_coarser) const {
  const std::scoped_lock lock(mutex_);
  ReadReport report{.filled_samples = filled_.samples,
                    .coarser_samples = coarser_.samples,
                    .damaged_samples = damaged_.samples,
                    .stored_bytes = stored_bytes_};
  const auto add_warning = [&](const Count& count, const std::string& what) {
    if (count.samples > 0) report.warnings.push_back(what + ", among them " + count.first);
  };
  add_warning(damaged_, "damaged samples were given the fill value");
  add_warning(filled_, "samples that were never written were given the fill value");
  if (warn_of_coarser) add_warning(coarser_, "samples that were never written were given coarser samples' values");
  report.warnings.insert(report.warnings.end(), warnings_.begin(), warnings_.end());
  return report;
}

std::string place_text(const std::string& field, std::int64_t step, const Box& region, const std::string& path) {
  return "field " + in_quotes(field) + ", step " + std::to_string(step) + ", region " + to_string(region) + " in " +
         path;
}

}  // namespace idx
