#pragma once

#include <cstddef>
#include <span>

#include "idx/box.hpp"
#include "idx/field.hpp"
#include "idx/v1/idx.pb.h"

namespace idx::wire {

/// The smallest exact encoding.
v1::Encoding shuffled_zstd();

/// Values that the encoding would not shrink stay raw.
v1::Samples encode(std::span<const std::byte> values, ScalarType type, const v1::Encoding& encoding);

/// Throws unless the message holds exactly as many bytes as `values`.
void decode(const v1::Samples& message, ScalarType type, std::span<std::byte> values);

/// The part `place` of an array of `count` samples.
v1::Chunk cut_chunk(std::span<const std::byte> array, const Index3& count, const Field& field, const Box& place,
                    const v1::Encoding& encoding);

/// Puts a chunk in its place in an array of `count` samples. Throws if it does not belong there.
void paste_chunk(const v1::Chunk& chunk, std::span<std::byte> array, const Index3& count);

}  // namespace idx::wire
