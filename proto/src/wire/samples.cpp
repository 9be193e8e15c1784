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

Box place_of(const v1::Chunk& chunk, const Index3& count) {
  const Box place = from_wire(chunk.place());
  if (place.empty() || !Box{{}, count}.contains(place)) {
    refuse("the chunk " + to_string(place) + " lies outside the result");
  }
  return place;
}

ScalarType type_of(const v1::Chunk& chunk) { return enum_from_wire(chunk.type(), ScalarType::float64, "scalar type"); }

/// What a chunk's samples take in the array.
std::size_t bytes_of(const v1::Chunk& chunk, std::span<const std::byte> array, const Index3& count) {
  const Box place = place_of(chunk, count);
  const std::int64_t volume = Box{{}, count}.volume();
  const std::size_t sample_bytes = array.size() / volume;
  if (sample_bytes * volume != array.size() || size_of(type_of(chunk)) * chunk.components() != sample_bytes) {
    refuse("a chunk's samples are not of the field's size");
  }
  return place.volume() * sample_bytes;
}

void check_size(std::size_t bytes, std::size_t expected) {
  if (bytes != expected) {
    refuse("got " + std::to_string(bytes) + " bytes of samples, and expected " + std::to_string(expected));
  }
}

}  // namespace

v1::Encoding shuffled_zstd() {
  v1::Encoding encoding;
  encoding.mutable_shuffled_zstd();
  return encoding;
}

v1::Samples encode(std::span<const std::byte> values, ScalarType type, const v1::Encoding& encoding) {
  v1::Samples message;
  if (encoding.has_shuffled_zstd()) {
    message.set_shuffled_zstd(pack(values, size_of(type)));
    if (message.shuffled_zstd().size() < values.size()) return message;
  }
  message.mutable_raw()->assign(reinterpret_cast<const char*>(values.data()), values.size());
  return message;
}

void decode(const v1::Samples& message, ScalarType type, std::span<std::byte> values) {
  switch (message.encoding_case()) {
    case v1::Samples::kRaw:
      check_size(message.raw().size(), values.size());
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

v1::Chunk begin_chunk(const Index3& count, const Field& field, const Box& place, const v1::Encoding& encoding,
                      std::span<const SampleState> states) {
  v1::Chunk chunk;
  *chunk.mutable_place() = to_wire(place);
  chunk.set_type(enum_to_wire<v1::ScalarType>(field.type));
  chunk.set_components(field.components);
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
  std::span<const std::byte> part = std::as_bytes(std::span(chunk.data().raw()));
  std::vector<std::byte> decoded;
  if (const std::size_t bytes = bytes_of(chunk, array, count); part.size() != bytes) {
    decoded.resize(bytes);
    decode(chunk.data(), type_of(chunk), decoded);
    part = decoded;
  }
  paste_rows(chunk, part.size(), array, count, [&](std::span<std::byte> row) {
    std::memcpy(row.data(), part.data(), row.size());
    part = part.subspan(row.size());
  });
}

void paste_rows(const v1::Chunk& chunk, std::size_t raw_bytes, std::span<std::byte> array, const Index3& count,
                const std::function<void(std::span<std::byte>)>& fill) {
  check_size(raw_bytes, bytes_of(chunk, array, count));
  const Box place = place_of(chunk, count);
  const std::size_t sample_bytes = raw_bytes / place.volume();
  // The rows are too short for the processor to see the next ones coming.
  const std::size_t ahead = rows_ahead * count[0] * sample_bytes;
  for_each_row(count, place, sample_bytes, [&](std::size_t in_array, std::size_t, std::size_t size) {
    const std::size_t end = std::min(in_array + ahead + std::min(size, most_prefetched_bytes), array.size());
    for (std::size_t at = in_array + ahead; at < end; at += cache_line_bytes) __builtin_prefetch(&array[at], 1);
    fill(array.subspan(in_array, size));
  });
}

}  // namespace idx::wire
