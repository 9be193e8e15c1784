#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "idx/box.hpp"
#include "idx/field.hpp"
#include "idx/read.hpp"
#include "idx/v1/idx.pb.h"

namespace idx::wire {

/// The smallest exact encoding.
v1::Encoding shuffled_zstd();

/// Values that the encoding would not shrink stay raw.
v1::Samples encode(std::span<const std::byte> values, ScalarType type, const v1::Encoding& encoding);

/// Throws unless the message holds exactly as many bytes as `values`.
void decode(const v1::Samples& message, ScalarType type, std::span<std::byte> values);

v1::Samples encode_states(std::span<const SampleState> states, const v1::Encoding& encoding);
std::vector<SampleState> decode_states(const v1::Samples& message, std::size_t count);

/// A chunk for the part `place` of an array of `count` samples, with all but its data. `states` are none, or the whole
/// array's.
v1::Chunk begin_chunk(const Index3& count, const Field& field, const Box& place, const v1::Encoding& encoding,
                      std::span<const SampleState> states = {});

/// Puts a chunk in its place in an array of `count` samples. Throws if it does not belong there.
void paste_chunk(const v1::Chunk& chunk, std::span<std::byte> array, const Index3& count);

/// Likewise for a chunk whose `raw_bytes` of samples are elsewhere. `fill` gives one row of them after another.
void paste_rows(const v1::Chunk& chunk, std::size_t raw_bytes, std::span<std::byte> array, const Index3& count,
                const std::function<void(std::span<std::byte>)>& fill);

/// Likewise its states, into a report's. Those stay empty until a chunk has some.
void paste_states(const v1::Chunk& chunk, std::vector<SampleState>& states, const Index3& count);

}  // namespace idx::wire
