#include "write/encode/chunk_encoder.hpp"

#include <algorithm>
#include <cmath>

#include "codec/values.hpp"
#include "codec/zfp_groups.hpp"
#include "core/text.hpp"
#include "format/chunks.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

constexpr Index3 chunk_shape{chunk_edge, chunk_edge, chunk_edge};
constexpr std::int64_t batch_bytes = std::int64_t{64} << 10;

/// A chunk's values share an exponent. Beside a fill value such as 1e20 or 9.97e36, the data would turn into noise of
/// nearly that size. A value counts as one if it is this large, and its chunk's other values are all this much smaller.
constexpr double least_fill_value = 1e19;
constexpr double most_beside_fill_value = 0x1p-32;

}  // namespace

ChunkEncoder::ChunkEncoder(const Header& header, int field)
    : header_(header), field_(header.fields[field].field), codec_(field_.type, header.rate) {}

std::int64_t ChunkEncoder::batch_size() const {
  return batch_bytes / chunk_values / static_cast<std::int64_t>(field_.sample_bytes());
}

std::size_t ChunkEncoder::offset_of(const Index3& place) const {
  return place[0] * steps_[0] + place[1] * steps_[1] + place[2] * steps_[2];
}

void ChunkEncoder::for_each_box(const Index3& chunks_in_box,
                                const std::function<void(const Box&, const Index3&)>& visit) const {
  for (Index3 at{}; at[2] < chunks_.count[2]; at[2] += chunks_in_box[2]) {
    for (at[1] = 0; at[1] < chunks_.count[1]; at[1] += chunks_in_box[1]) {
      for (at[0] = 0; at[0] < chunks_.count[0]; at[0] += chunks_in_box[0]) {
        Box box;
        for (int axis = 0; axis < 3; ++axis) {
          box.lo[axis] = chunk_edge * (chunks_.first[axis] + at[axis] * chunks_.stride[axis]);
          box.hi[axis] = std::min(box.lo[axis] + chunk_edge * chunks_in_box[axis], header_.box.hi[axis]);
        }
        visit(box, {chunk_edge * at[0], chunk_edge * at[1], chunk_edge * at[2]});
      }
    }
  }
}

void ChunkEncoder::for_each_run(const std::function<void(const Box&, const Index3&)>& visit) const {
  const auto touching = [&](int axis) { return chunks_.stride[axis] == 1 ? chunks_.count[axis] : 1; };
  for_each_box({touching(0), touching(1), touching(2)}, visit);
}

void ChunkEncoder::for_each_chunk(const std::function<void(const Box&, const Index3&)>& visit) const {
  for_each_box({1, 1, 1}, visit);
}

void ChunkEncoder::gather(const Lattice& chunks, std::span<const HeldSamples> held, const Samples& out) {
  const std::size_t sample_bytes = field_.sample_bytes();
  chunks_ = chunks;
  out_ = out;
  given_.resize(chunks.volume() * chunk_values * sample_bytes);
  decoded_.resize(given_.size());
  part_.resize(given_.size());
  steps_ = dense(given_.data(), samples_of_chunks({{}, chunks.count}).hi, sample_bytes).step;
  for_each_run([&](const Box& run, const Index3& place) {
    for (int axis = 0; axis < 3; ++axis) filled_[axis] = place[axis] + run.hi[axis] - run.lo[axis];
    for (const HeldSamples& source : held) {
      const Box box = intersect(run, source.box);
      if (box.empty()) continue;
      const Lattice part{.first = box.lo, .count = box.size()};
      source.memory.pack(part, part_.data());
      copy_samples(dense<const std::byte>(part_.data(), part.count, sample_bytes),
                   Samples{&given_[offset_of(place)], steps_}.select({.first = run.lo}, part), part.count,
                   sample_bytes);
    }
  });
}

void ChunkEncoder::refuse(const Value& one, const std::string& reason) const {
  const std::string which = field_.components > 1 ? " in component " + std::to_string(one.component) : "";
  throw Error(ErrorCode::invalid_argument, "field " + in_quotes(field_.name) + " has " + real_text(one.value) + which +
                                               " at " + to_string(one.position) + ", " + reason +
                                               "; use zfp:tolerance, which stores such blocks losslessly");
}

ChunkEncoder::Value ChunkEncoder::check_component(const Box& chunk, const Index3& place, int component) const {
  const ConstSamples given{&given_[offset_of(place)], steps_};
  std::vector<Value> values;
  for (std::int64_t i = 0; i < chunk_values; ++i) {
    const Index3 within{i % chunk_edge, i / chunk_edge % chunk_edge, i / (chunk_edge * chunk_edge)};
    const Index3 at{chunk.lo[0] + within[0], chunk.lo[1] + within[1], chunk.lo[2] + within[2]};
    if (!chunk.contains(at)) continue;
    values.push_back({at, component, value_of(field_, given.from(within).data, component)});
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

ChunkEncoder::Value ChunkEncoder::check_chunk(const Box& chunk, const Index3& place) const {
  Value largest;
  for (int component = 0; component < field_.components; ++component)
    largest = std::ranges::max(largest, check_component(chunk, place, component), {}, &Value::size);
  return largest;
}

void ChunkEncoder::encode_and_decode(int component) {
  const auto value_bytes = static_cast<std::int64_t>(size_of(field_.type));
  const ConstSamples given{&given_[component * value_bytes], steps_};
  const Samples decoded{&decoded_[component * value_bytes], steps_};
  const Samples out{out_.data + component * bytes_at_rate(header_.rate), out_.step};
  const ZfpGroups whole{field_.type, {filled_[0] / chunk_edge, filled_[1] / chunk_edge, filled_[2] / chunk_edge}};
  const bool whole_done =
      whole.encode_chunks(header_.rate, given, out) && whole.decode_chunks(header_.rate, {out.data, out.step}, decoded);
  if (whole_done && whole.groups == chunks_.count) return;
  const Index3 step{steps_[0] / value_bytes, steps_[1] / value_bytes, steps_[2] / value_bytes};
  for_each_chunk([&](const Box& chunk, const Index3& place) {
    if (whole_done && chunk.size() == chunk_shape) return;
    std::byte* bytes = out.from({place[0] / chunk_edge, place[1] / chunk_edge, place[2] / chunk_edge}).data;
    codec_.encode(given.from(place).data, step, chunk.size(), bytes);
    codec_.decode(bytes, decoded.from(place).data, step);
  });
}

void ChunkEncoder::compress() {
  const ConstSamples given{given_.data(), steps_};
  // One quick pass clears nearly all batches.
  std::ranges::fill(decoded_, std::byte{});
  if (largest_difference(field_, given, decoded_.data(), filled_) >= least_fill_value)
    for_each_chunk([&](const Box& chunk, const Index3& place) { check_chunk(chunk, place); });

  for (int component = 0; component < field_.components; ++component) encode_and_decode(component);
  error_ = largest_difference(field_, given, decoded_.data(), filled_);
  if (std::isfinite(error_)) return;
  for_each_chunk([&](const Box& chunk, const Index3& place) {
    if (std::isinf(largest_difference(field_, given.from(place), &decoded_[offset_of(place)], chunk.size())))
      refuse(check_chunk(chunk, place), "which overflows under zfp:rate");
  });
}

double ChunkEncoder::finish(RangeCollector& ranges) const {
  for_each_run([&](const Box& run, const Index3& place) {
    ranges.add_block({.first = run.lo, .count = run.size()}, {&decoded_[offset_of(place)], steps_}, header_.box);
  });
  return error_;
}

}  // namespace idx
