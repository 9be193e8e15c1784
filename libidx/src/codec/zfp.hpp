#pragma once

// zfp streams as OpenVisus and PIDX store them: with no zfp header.

#include <span>
#include <string_view>

#include "idx/box.hpp"
#include "idx/field.hpp"

namespace idx {

/// One of OpenVisus's blocks: an array of `shape` with 2 or 3 `axes`. `compression` is the field's "zfp-ENC-DEC".
/// Throws ErrorCode::unsupported for a mode or type that is not known, and ErrorCode::damaged for a stream that does
/// not end where its bytes do.
void decode_zfp_block(std::string_view compression, const Field& field, const Index3& shape, int axes,
                      std::span<const std::byte> stream, std::span<std::byte> values);

/// Whether OpenVisus reads back what it wrote as "zfp-ENC-DEC". It decodes with DEC.
bool openvisus_decodes(std::string_view compression);

/// One of PIDX's chunks, whose size gives its rate: 4x4x4 values of a floating-point type.
void decode_zfp_chunk(ScalarType type, std::span<const std::byte> chunk, std::span<std::byte> values);

}  // namespace idx
