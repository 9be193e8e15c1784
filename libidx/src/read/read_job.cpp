#include "read/read_job.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "idx/error.hpp"
#include "idx/reports.hpp"

namespace idx {
namespace {

void mark(const Target& target, std::byte value) {
  if (target.gaps.data != nullptr) copy_samples({&value, {}}, target.gaps, target.samples.count, 1);
}

/// A warning says what happened, and after a comma gives an example of where.
std::string_view kind_of(std::string_view warning) { return warning.substr(0, warning.find(',')); }

}  // namespace

Target Target::of(const Lattice& samples, std::size_t sample_bytes, std::byte* bytes, std::byte* gap_bytes) {
  return {samples, dense(bytes, samples.count, sample_bytes), sample_bytes, dense(gap_bytes, samples.count, 1)};
}

Target Target::select(const Lattice& part) const {
  return {part, memory.select(samples, part), sample_bytes, gaps.data == nullptr ? gaps : gaps.select(samples, part)};
}

void Target::store(const ConstSamples& values) const {
  copy_samples(values, memory, samples.count, sample_bytes);
  mark(*this, std::byte{0});
}

void Target::fill(std::byte value) const {
  const Bytes sample(sample_bytes, value);
  copy_samples({sample.data(), {}}, memory, samples.count, sample_bytes);
  mark(*this, std::byte{1});
}

void ReadJob::add(Count& count, std::int64_t samples, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (count.samples == 0) count.first = text;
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

void ReadJob::filled_like(const ReadJob& inner, std::int64_t samples) {
  if (inner.damaged_.samples > 0) return add(damaged_, samples, inner.damaged_.first);
  add(filled_, samples, inner.filled_.first);
}

void ReadJob::warn(const std::string& warning) {
  const std::scoped_lock lock(mutex_);
  warnings_.push_back(warning);
}

ReadReport ReadJob::report() const {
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
  add_warning(coarser_, "samples that were never written were given coarser samples' values");
  report.warnings.insert(report.warnings.end(), warnings_.begin(), warnings_.end());
  return report;
}

void add_report(ReadReport& total, const ReadReport& piece) {
  if (total.generation == 0) total.generation = piece.generation;
  if (piece.generation != 0 && piece.generation != total.generation) {
    throw Error(ErrorCode::stale, "the step was replaced while it was being read; read it again");
  }
  total.filled_samples += piece.filled_samples;
  total.coarser_samples += piece.coarser_samples;
  total.damaged_samples += piece.damaged_samples;
  total.stored_bytes += piece.stored_bytes;
  for (const std::string& warning : piece.warnings) {
    if (std::ranges::count(total.warnings, kind_of(warning), kind_of) == 0) total.warnings.push_back(warning);
  }
}

std::string place_text(const std::string& field, std::int64_t step, const Box& region, const std::string& path) {
  return "field " + in_quotes(field) + ", step " + std::to_string(step) + ", region " + to_string(region) + " in " +
         path;
}

}  // namespace idx
