#include "write/chunk_encoder.hpp"

#include <algorithm>
#include <cmath>

#include "codec/values.hpp"
#include "core/text.hpp"
#include "format/chunks.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

constexpr Index3 chunk_shape{chunk_edge, chunk_edge, chunk_edge};

/// A chunk's values share an exponent. Beside a fill value such as 1e20 or 9.97e36, the data would turn into noise of
/// nearly that size. A value counts as one if it is this large, and its chunk's other values are all this much smaller.
constexpr double least_fill_value = 1e19;
constexpr double most_beside_fill_value = 0x1p-32;

}  // namespace

ChunkEncoder::ChunkEncoder(const Header& header, int field, RangeCollector& ranges)
    : header_(header),
      field_(header.fields[field].field),
      ranges_(ranges),
      codec_(field_.type, header.rate),
      given_(chunk_values * field_.sample_bytes()),
      decoded_(given_.size()),
      part_(given_.size()),
      zeros_(given_.size()) {}

void ChunkEncoder::gather(const Box& chunk, std::span<const HeldSamples* const> held) {
  const std::size_t sample_bytes = field_.sample_bytes();
  for (const HeldSamples* source : held) {
    const Box box = intersect(chunk, source->box);
    if (box.empty()) continue;
    const Lattice part{.first = box.lo, .count = box.size()};
    if (part.count == chunk_shape) {
      source->memory.pack(part, given_.data());
      return;
    }
    source->memory.pack(part, part_.data());
    copy_samples(dense<const std::byte>(part_.data(), part.count, sample_bytes),
                 dense(given_.data(), chunk_shape, sample_bytes).select(lattice_in(chunk), part), part.count,
                 sample_bytes);
  }
}

void ChunkEncoder::refuse(const Value& one, const std::string& reason) const {
  const std::string which = field_.components > 1 ? " in component " + std::to_string(one.component) : "";
  throw Error(ErrorCode::invalid_argument, "field " + in_quotes(field_.name) + " has " + real_text(one.value) + which +
                                               " at " + to_string(one.position) + ", " + reason +
                                               "; use zfp:tolerance, which stores such blocks losslessly");
}

ChunkEncoder::Value ChunkEncoder::check_component(const Box& chunk, int component) const {
  std::vector<Value> values;
  for (std::int64_t i = 0; i < chunk_values; ++i) {
    const Index3 at{chunk.lo[0] + i % chunk_edge, chunk.lo[1] + i / chunk_edge % chunk_edge,
                    chunk.lo[2] + i / (chunk_edge * chunk_edge)};
    if (!chunk.contains(at)) continue;
    values.push_back({at, component, value_of(field_, &given_[i * field_.sample_bytes()], component)});
    if (!std::isfinite(values.back().value)) refuse(values.back(), "which zfp:rate cannot hold");
  }
  const Value largest = std::ranges::max(values, {}, &Value::size);
  double others = 0;
  for (const Value& one : values) others = one.value == largest.value ? others : std::max(others, one.size());
  if (largest.size() >= least_fill_value && others > 0 && others < most_beside_fill_value * largest.size()) {
    refuse(largest, "beside which zfp:rate would lose the neighbours' values");
  }
  return largest;
}

double ChunkEncoder::encode_gathered(const Box& chunk, std::byte* out) {
  const ConstSamples given = dense<const std::byte>(given_.data(), chunk_shape, field_.sample_bytes());
  Value largest;
  // One quick pass clears nearly all chunks.
  if (largest_difference(field_, given, zeros_.data(), chunk.size()) >= least_fill_value) {
    for (int component = 0; component < field_.components; ++component) {
      largest = std::ranges::max(largest, check_component(chunk, component), {}, &Value::size);
    }
  }
  const Index3 step{field_.components, chunk_edge * field_.components, chunk_edge * chunk_edge * field_.components};
  for (std::size_t at = 0; at < field_.sample_bytes(); at += size_of(field_.type), out += bytes_at_rate(header_.rate)) {
    codec_.encode(&given_[at], step, chunk.size(), out);
    codec_.decode(out, &decoded_[at], step);
  }
  const double error = largest_difference(field_, given, decoded_.data(), chunk.size());
  if (std::isinf(error)) refuse(largest, "which overflows under zfp:rate");
  ranges_.add_block({.first = chunk.lo, .count = chunk_shape}, decoded_.data(), header_.box);
  return error;
}

double ChunkEncoder::encode(const Lattice& chunks, std::span<const HeldSamples> held, std::byte* out) {
  const Box bounds = samples_of_chunks(chunks.bounds());
  std::vector<const HeldSamples*> near;
  for (const HeldSamples& source : held) {
    if (!intersect(source.box, bounds).empty()) near.push_back(&source);
  }
  double error = 0;
  for (std::int64_t k = 0, count = chunks.volume(); k < count; ++k) {
    const Box chunk = intersect(nth_chunk(chunks, k), header_.box);
    gather(chunk, near);
    error = std::max(error, encode_gathered(chunk, out + k * field_.components * bytes_at_rate(header_.rate)));
  }
  return error;
}

}  // namespace idx
