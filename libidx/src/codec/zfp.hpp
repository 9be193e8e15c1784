#pragma once

// zfp streams as OpenVisus and PIDX store them: with no zfp header.

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "idx/box.hpp"
#include "idx/communicator.hpp"
#include "idx/field.hpp"

namespace idx {

inline bool is_floating(ScalarType type) { return type == ScalarType::float32 || type == ScalarType::float64; }

/// One of OpenVisus's blocks: an array of `shape`. It has no form for vectors, so ours is a stream for each
/// component, each in whole 64-bit words.
struct ZfpBlock {
  std::string_view compression;  ///< The field's "zfp-ENC-DEC".
  const Field& field;
  Index3 shape{};
  int axes = 3;  ///< Those of the dataset: 2 or 3.
};

/// The "zfp-ENC-DEC" that aims at this tolerance. zfp does not always keep to it.
std::string zfp_compression(double tolerance);

/// Whether OpenVisus reads back what it wrote as "zfp-ENC-DEC". It decodes with DEC.
bool openvisus_decodes(std::string_view compression);

/// The values must be finite. The result lies in `buffer`, which grows as needed.
std::span<const std::byte> encode_zfp_block(const ZfpBlock& block, std::span<const std::byte> values, Bytes& buffer);

/// Throws ErrorCode::unsupported for a mode or type that is not known, and ErrorCode::damaged for a stream that does
/// not end where its bytes do.
void decode_zfp_block(const ZfpBlock& block, std::span<const std::byte> stream, std::span<std::byte> values);

/// PIDX's chunks: 4 x 4 x 4 values of a floating-point type, at a fixed rate. One thread at a time.
class ChunkCodec {
 public:
  /// The rate is at most 128.
  ChunkCodec(ScalarType type, double rate);
  ~ChunkCodec();
  ChunkCodec(ChunkCodec&&) noexcept;
  ChunkCodec& operator=(ChunkCodec&&) noexcept;

  /// `values` are aligned, finite, and `step` values apart on each axis. Fewer than 4 on an axis are padded with
  /// copies of themselves.
  void encode(const std::byte* values, const Index3& step, const Index3& count, std::byte* chunk);
  /// The chunk may have been encoded at a higher rate, since its bits are ordered by importance.
  void decode(const std::byte* chunk, std::byte* values, const Index3& step);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace idx
