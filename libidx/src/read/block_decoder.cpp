#include "read/block_decoder.hpp"

#include <algorithm>

#include "codec/codec.hpp"
#include "codec/zfp.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

/// No codec does better than zfp, which needs a bit for 64 zeros of 8 bytes.
constexpr std::size_t best_ratio = 4096;

}  // namespace

std::shared_ptr<const std::vector<std::uint32_t>> BlockDecoder::hz_order(BlockNumber block) {
  const int level = blocking_.level(block);
  return hz_orders_.find_or_make(
      level, [&] { return std::make_shared<std::vector<std::uint32_t>>(blocking_.hz_order(level)); });
}

std::span<const std::byte> BlockDecoder::decompressed(int field, BlockNumber block, CodecId codec,
                                                      std::span<const std::byte> payload, Scratch& scratch) const {
  const StoredField& stored = header_.fields[field];
  const auto room = [&] {
    if (payload.size() < block_bytes(field) / best_ratio) {
      throw Error(ErrorCode::damaged, "its " + std::to_string(payload.size()) + " bytes are too few for a block");
    }
    return scratch.decoded.take(block_bytes(field));
  };
  switch (codec) {
    case CodecId::raw:
      if (payload.size() == block_bytes(field)) return payload;
      throw Error(ErrorCode::damaged,
                  "it has " + std::to_string(payload.size()) + " bytes and not " + std::to_string(block_bytes(field)));
    case CodecId::zip:
    case CodecId::lz4: decompress(codec, payload, room()); break;
    case CodecId::zfp:
      if (stored.field.components > 1 && stored.tolerance == 0) {
        unsupported("field " + in_quotes(stored.field.name) + " has another program's zfp blocks of vectors");
      }
      decode_zfp_block({stored.compression, stored.field, blocking_.shape(blocking_.level(block)), axes_}, payload,
                       room());
      break;
    case CodecId::jpg:
    case CodecId::png:
      unsupported("field " + in_quotes(stored.field.name) + " is stored as " + (codec == CodecId::jpg ? "jpg" : "png"));
    default:
      throw Error(ErrorCode::damaged, "its codec number, " + std::to_string(static_cast<int>(codec)) + ", is unknown");
  }
  return scratch.decoded.take(block_bytes(field));
}

std::span<const std::byte> BlockDecoder::decode(int field, BlockNumber block, const BlockEntry& entry,
                                                std::span<const std::byte> payload, Scratch& scratch) {
  const std::span<const std::byte> samples = decompressed(field, block, entry.codec, payload, scratch);
  if (entry.row_major) return samples;
  const std::span<std::byte> rows = scratch.reordered.take(samples.size());
  from_hz_order(*hz_order(block), samples, rows);
  return rows;
}

bool BlockDecoder::box_ends_within(int field, BlockNumber block, const BlockEntry& entry, std::size_t bytes) {
  if (entry.codec != CodecId::raw || entry.row_major || entry.size != block_bytes(field)) return false;
  const Lattice samples = blocking_.samples(block);
  const auto order = hz_order(block);
  const auto absent = std::span(*order).subspan(bytes / header_.fields[field].field.sample_bytes());
  return std::ranges::none_of(absent, [&](std::int64_t index) {
    Index3 position = samples.first;
    for (int axis = 0; axis < 3; index /= samples.count[axis++]) {
      position[axis] += index % samples.count[axis] * samples.stride[axis];
    }
    return header_.box.contains(position);
  });
}

}  // namespace idx
