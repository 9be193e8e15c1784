#pragma once

// zfp's coder for whole groups of 4 x 4 x 4 floating-point values, with vector instructions. It gives the library's
// streams and values to the last bit.
//
// The library gathers each bit plane one bit at a time. At that speed a write, which also decodes to check its error,
// takes twice as long as compressing alone. Here several groups go side by side until only the bit stream is left.
//
// Each call takes one component of `groups` groups on each axis. It fails if a value is not finite or is near the ends
// of its type's range. The caller then uses the library, as it does for all other shapes, types and modes.

#include <optional>

#include "core/strided.hpp"
#include "idx/field.hpp"

namespace idx {

/// What the coder may touch behind the end of the longest possible stream.
inline constexpr std::size_t zfp_slack_bytes = 16;

struct ZfpGroups {
  ScalarType type = ScalarType::float32;
  Index3 groups{};
  Instructions instructions = best_instructions();

  /// One stream, within a positive tolerance. These return its size in bytes, up to a whole 64-bit word.
  std::optional<std::size_t> encode_stream(double tolerance, const ConstSamples& values, std::byte* stream) const;
  std::optional<std::size_t> decode_stream(double tolerance, const std::byte* stream, const Samples& values) const;

  /// A chunk for each group, at a rate of at most 128. To encode, its bits must be whole bytes.
  bool encode_chunks(double rate, const ConstSamples& values, const Samples& chunks) const;
  bool decode_chunks(double rate, const ConstSamples& chunks, const Samples& values) const;
};

}  // namespace idx
