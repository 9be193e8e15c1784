#include "write/encode/block_encoder.hpp"

#include <algorithm>

#include "codec/padded_lz4.hpp"
#include "codec/values.hpp"
#include "codec/zfp.hpp"
#include "core/arithmetic.hpp"
#include "format/chunks.hpp"

namespace idx {

Box part_inside(const Lattice& samples, const Box& domain) {
  const Lattice part = intersect(samples, domain);
  Box inside;
  for (int axis = 0; axis < 3; ++axis) {
    inside.lo[axis] = (part.first[axis] - samples.first[axis]) / samples.stride[axis];
    inside.hi[axis] = inside.lo[axis] + part.count[axis];
  }
  return inside;
}

std::span<const std::uint32_t> BlockEncoder::hz_order(const PlainBlock& block) {
  const std::string& bits = block.blocking.bits().text();
  if (order_of_.second != block.level || order_of_.first != bits) hz_order_ = block.blocking.hz_order(block.level);
  order_of_ = {bits, block.level};
  return hz_order_;
}

std::span<const std::byte> BlockEncoder::in_layout(const PlainBlock& block, std::span<const std::byte> samples,
                                                   bool row_major) {
  if (row_major) return samples;
  reordered_.resize(samples.size());
  to_hz_order(hz_order(block), samples, reordered_);
  return reordered_;
}

/// zfp codes 4 x 4 x 4 values together, and would spend bits on a jump to zero at the grid's edge. Groups that lie
/// wholly outside stay zeros, which take one bit.
std::span<const std::byte> BlockEncoder::with_edges_repeated(const PlainBlock& block) {
  const Index3 shape = block.blocking.shape(block.level);
  if (block.inside.size() == shape) return block.samples;
  const std::size_t sample_bytes = header_.fields[block.field].field.sample_bytes();
  values_.assign(block.samples.begin(), block.samples.end());
  const Samples memory = dense(values_.data(), shape, sample_bytes);
  Index3 filled = block.inside.hi;
  for (int axis = 0; axis < 3; ++axis) {
    Index3 start{};
    start[axis] = filled[axis];
    Index3 count = filled;
    filled[axis] = std::min(shape[axis], round_up(filled[axis], chunk_edge));
    count[axis] = filled[axis] - start[axis];
    if (count[axis] == 0) continue;
    ConstSamples last{memory.from(start).data - memory.step[axis], memory.step};
    last.step[axis] = 0;
    copy_samples(last, memory.from(start), count, sample_bytes);
  }
  return values_;
}

/// zfp keeps to a tolerance only while a group's values are not too large for it, so each block is decoded as a
/// reader would, and compared.
std::optional<EncodedBlock> BlockEncoder::encode_within_tolerance(const PlainBlock& block, BlockEntry& entry) {
  const StoredField& stored = header_.fields[block.field];
  if (!all_finite(stored.field.type, block.samples)) return std::nullopt;
  const ZfpBlock zfp{stored.compression, stored.field, block.blocking.shape(block.level), header_.axes()};
  const auto plain = in_layout(block, with_edges_repeated(block), entry.row_major);
  const auto payload = encode_zfp_block(zfp, plain, compressed_);
  if (payload.size() >= block.samples.size()) return std::nullopt;

  values_.resize(block.samples.size());
  decode_zfp_block(zfp, payload, entry.row_major ? values_ : reordered_);
  if (!entry.row_major) from_hz_order(hz_order(block), reordered_, values_);
  const ConstSamples given = dense<const std::byte>(block.samples.data(), zfp.shape, stored.field.sample_bytes());
  const double error = largest_difference(stored.field, given, values_.data(), block.inside.hi);
  if (error > stored.tolerance) return std::nullopt;
  entry.codec = CodecId::zfp;
  return EncodedBlock{payload, values_, error};
}

/// Less than the samples take, so that a payload that fits is worth having.
std::span<std::byte> BlockEncoder::room_for(const PlainBlock& block) {
  compressed_.resize(std::max(compressed_.size(), block.samples.size()));
  return std::span(compressed_).first(block.samples.size() - 1);
}

std::optional<EncodedBlock> BlockEncoder::encode_padding(const PlainBlock& block, BlockEntry& entry) {
  const std::size_t size =
      pack_padding(block.samples, block.blocking.shape(block.level), block.inside, room_for(block));
  if (size == 0) return std::nullopt;
  entry.codec = CodecId::lz4;
  return EncodedBlock{std::span(compressed_).first(size), block.samples};
}

EncodedBlock BlockEncoder::encode_losslessly(const PlainBlock& block, Codec codec, BlockEntry& entry) {
  const std::span<const std::byte> plain = in_layout(block, block.samples, entry.row_major);
  entry.codec = CodecId::raw;
  // The zeros that pad a block outside the grid cost next to nothing under lz4.
  if (codec != Codec::none || (!entry.row_major && block.inside.size() != block.blocking.shape(block.level))) {
    const CodecId id = codec == Codec::zip ? CodecId::zip : CodecId::lz4;
    if (const std::size_t size = compressor_.compress(id, plain, room_for(block)); size > 0) {
      entry.codec = id;
      return {std::span(compressed_).first(size), block.samples};
    }
  }
  return {plain, block.samples};
}

EncodedBlock BlockEncoder::encode(const PlainBlock& block, Encoding encoding, BlockEntry& entry) {
  entry.row_major = encoding.layout == BlockLayout::row_major;
  const bool lossy = encoding.codec == Codec::zfp_tolerance;
  std::optional<EncodedBlock> encoded;
  if (const Index3 shape = block.blocking.shape(block.level); block.inside.size() != shape) {
    if (encoding.codec == Codec::none && entry.row_major) encoded = encode_padding(block, entry);
    if (!encoded) zero_padding(block.samples, shape, block.inside);
  }
  if (lossy) encoded = encode_within_tolerance(block, entry);
  if (!encoded) encoded = encode_losslessly(block, lossy ? Codec::zip : encoding.codec, entry);
  entry.size = static_cast<std::uint32_t>(encoded->payload.size());
  return *encoded;
}

}  // namespace idx
