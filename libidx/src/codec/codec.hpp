#pragma once

// The lossless codecs, and the order of the samples in a block.

#include <cstdint>
#include <memory>
#include <span>

#include "codec/codec_id.hpp"

struct libdeflate_compressor;

namespace idx {

/// Keeps a codec's working memory between blocks. One thread at a time.
class Compressor {
 public:
  /// With zip or lz4. Returns the size, or 0 if the result does not fit `packed`.
  std::size_t compress(CodecId codec, std::span<const std::byte> plain, std::span<std::byte> packed);

 private:
  std::shared_ptr<libdeflate_compressor> zip_;
};

/// With zip or lz4. Throws ErrorCode::damaged unless the result fills `plain` exactly.
void decompress(CodecId codec, std::span<const std::byte> packed, std::span<std::byte> plain);

/// `order` comes from Blocking::hz_order.
void to_hz_order(std::span<const std::uint32_t> order, std::span<const std::byte> row_major, std::span<std::byte> hz);
void from_hz_order(std::span<const std::uint32_t> order, std::span<const std::byte> hz, std::span<std::byte> row_major);

}  // namespace idx
