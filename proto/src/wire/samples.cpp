#include "wire/samples.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "wire/messages.hpp"
#include "wire/zstd_frames.hpp"

namespace idx::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "samples travel as they lie in memory");

constexpr std::size_t cache_line_bytes = 64;
constexpr std::size_t most_prefetched_bytes = 1024;
constexpr std::size_t rows_ahead = 4;

/// Calls `copy` with each row's offset in the whole array, its offset in the part, and its size, all in bytes.
void for_each_row(const Index3& count, const Box& place, std::size_t sample_bytes, const auto& copy) {
  const std::size_t row_bytes = place.size()[0] * sample_bytes;
  std::size_t in_part = 0;
  for (std::int64_t z = place.lo[2]; z < place.hi[2]; ++z) {
    for (std::int64_t y = place.lo[1]; y < place.hi[1]; ++y, in_part += row_bytes) {
      copy(((z * count[1] + y) * count[0] + place.lo[0]) * sample_bytes, in_part, row_bytes);
    }
  }
}

bool try_shrink(std::span<const std::byte> values, ScalarType type, const v1::Encoding& encoding,
                v1::Samples& message) {
  if (!encoding.has_shuffled_zstd()) return false;
  message.set_shuffled_zstd(pack(values, size_of(type)));
  return message.shuffled_zstd().size() < values.size();
}

Box place_of(const v1::Chunk& chunk, const Index3& count) {
  const Box place = from_wire(chunk.place());
  if (place.empty() || !Box{{}, count}.contains(place)) {
    refuse("the chunk " + to_string(place) + " lies outside the result");
  }
  return place;
}

}  // namespace

v1::Encoding shuffled_zstd() {
  v1::Encoding encoding;
  encoding.mutable_shuffled_zstd();
  return encoding;
}

v1::Samples encode(std::span<const std::byte> values, ScalarType type, const v1::Encoding& encoding) {
  v1::Samples message;
  if (try_shrink(values, type, encoding, message)) return message;
  message.mutable_raw()->assign(reinterpret_cast<const char*>(values.data()), values.size());
  return message;
}

void decode(const v1::Samples& message, ScalarType type, std::span<std::byte> values) {
  switch (message.encoding_case()) {
    case v1::Samples::kRaw:
      if (message.raw().size() != values.size()) {
        refuse("got " + std::to_string(message.raw().size()) + " bytes of samples, and expected " +
               std::to_string(values.size()));
      }
      message.raw().copy(reinterpret_cast<char*>(values.data()), values.size());
      break;
    case v1::Samples::kShuffledZstd: unpack(message.shuffled_zstd(), values, size_of(type)); break;
    case v1::Samples::kZfp: refuse("samples that must be exact are not");
    case v1::Samples::ENCODING_NOT_SET: refuse("samples are in no known encoding");
  }
}

v1::Samples encode_states(std::span<const SampleState> states, const v1::Encoding& encoding) {
  const std::string bytes = states_to_wire(states);
  return encode(std::as_bytes(std::span(bytes)), ScalarType::uint8, encoding);
}

std::vector<SampleState> decode_states(const v1::Samples& message, std::size_t count) {
  std::string bytes(count, '\0');
  decode(message, ScalarType::uint8, std::as_writable_bytes(std::span(bytes)));
  return states_from_wire(bytes);
}

v1::Chunk cut_chunk(std::span<const std::byte> array, const Index3& count, const Field& field, const Box& place,
                    const v1::Encoding& encoding, std::span<const SampleState> states) {
  std::string part;
  part.reserve(place.volume() * field.sample_bytes());
  for_each_row(count, place, field.sample_bytes(), [&](std::size_t in_array, std::size_t, std::size_t size) {
    part.append(reinterpret_cast<const char*>(&array[in_array]), size);
  });
  v1::Chunk chunk;
  *chunk.mutable_place() = to_wire(place);
  chunk.set_type(enum_to_wire<v1::ScalarType>(field.type));
  chunk.set_components(field.components);
  if (!try_shrink(std::as_bytes(std::span(part)), field.type, encoding, *chunk.mutable_data()))
    chunk.mutable_data()->set_raw(std::move(part));
  if (states.empty()) return chunk;
  std::vector<SampleState> own(place.volume());
  for_each_row(count, place, 1, [&](std::size_t in_array, std::size_t in_part, std::size_t size) {
    std::copy_n(&states[in_array], size, &own[in_part]);
  });
  if (std::ranges::max(own) != SampleState::complete) *chunk.mutable_states() = encode_states(own, encoding);
  return chunk;
}

void paste_states(const v1::Chunk& chunk, std::vector<SampleState>& states, const Index3& count) {
  if (!chunk.has_states()) return;
  const Box place = place_of(chunk, count);
  const std::vector<SampleState> own = decode_states(chunk.states(), place.volume());
  states.resize(Box{{}, count}.volume(), SampleState::complete);
  for_each_row(count, place, 1, [&](std::size_t in_array, std::size_t in_part, std::size_t size) {
    std::copy_n(&own[in_part], size, &states[in_array]);
  });
}

void paste_chunk(const v1::Chunk& chunk, std::span<std::byte> array, const Index3& count) {
  const Box whole{{}, count};
  const Box place = place_of(chunk, count);
  const ScalarType type = enum_from_wire(chunk.type(), ScalarType::float64, "scalar type");
  const std::size_t sample_bytes = array.size() / whole.volume();
  if (sample_bytes * whole.volume() != array.size() || size_of(type) * chunk.components() != sample_bytes) {
    refuse("a chunk's samples are not of the field's size");
  }
  std::span<const std::byte> part = std::as_bytes(std::span(chunk.data().raw()));
  std::vector<std::byte> decoded;
  if (part.size() != place.volume() * sample_bytes) {
    decoded.resize(place.volume() * sample_bytes);
    decode(chunk.data(), type, decoded);
    part = decoded;
  }
  // The rows are too short for the processor to see the next ones coming.
  const std::size_t ahead = rows_ahead * count[0] * sample_bytes;
  for_each_row(count, place, sample_bytes, [&](std::size_t in_array, std::size_t in_part, std::size_t size) {
    const std::size_t end = std::min(in_array + ahead + std::min(size, most_prefetched_bytes), array.size());
    for (std::size_t at = in_array + ahead; at < end; at += cache_line_bytes) __builtin_prefetch(&array[at], 1);
    std::memcpy(&array[in_array], &part[in_part], size);
  });
}

}  // namespace idx::wire
