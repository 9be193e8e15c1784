#include "wire/samples.hpp"

#include <zstd.h>

#include <bit>
#include <cstring>
#include <vector>

#include "wire/messages.hpp"

namespace idx::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "samples travel as they lie in memory");

// Higher levels gain little on shuffled floats, and make the workers the bottleneck.
constexpr int zstd_level = 1;

// Neighbouring values mostly share their high bytes, which zstd finds only when they stand together.
template <std::size_t width>
void shuffle(const std::byte* __restrict values, std::byte* __restrict planes, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t byte = 0; byte < width; ++byte) planes[byte * count + i] = values[i * width + byte];
  }
}

template <std::size_t width>
void unshuffle(const std::byte* __restrict planes, std::byte* __restrict values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t byte = 0; byte < width; ++byte) values[i * width + byte] = planes[byte * count + i];
  }
}

std::string compress(std::span<const std::byte> values, ScalarType type) {
  std::vector<std::byte> planes(values.size());
  with_scalar_type(type,
                   [&]<class T>(T) { shuffle<sizeof(T)>(values.data(), planes.data(), values.size() / sizeof(T)); });
  std::string frame(ZSTD_compressBound(planes.size()), '\0');
  const std::size_t size = ZSTD_compress(frame.data(), frame.size(), planes.data(), planes.size(), zstd_level);
  if (ZSTD_isError(size) != 0) throw Error(ErrorCode::internal, std::string("zstd: ") + ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

void decompress(const std::string& frame, ScalarType type, std::span<std::byte> values) {
  std::vector<std::byte> planes(values.size());
  if (ZSTD_decompress(planes.data(), planes.size(), frame.data(), frame.size()) != planes.size()) {
    refuse("compressed samples do not give the expected " + std::to_string(values.size()) + " bytes");
  }
  with_scalar_type(type,
                   [&]<class T>(T) { unshuffle<sizeof(T)>(planes.data(), values.data(), values.size() / sizeof(T)); });
}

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

}  // namespace

v1::Encoding shuffled_zstd() {
  v1::Encoding encoding;
  encoding.mutable_shuffled_zstd();
  return encoding;
}

v1::Samples encode(std::span<const std::byte> values, ScalarType type, const v1::Encoding& encoding) {
  v1::Samples message;
  if (encoding.has_shuffled_zstd()) {
    message.set_shuffled_zstd(compress(values, type));
    if (message.shuffled_zstd().size() < values.size()) return message;
  }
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
    case v1::Samples::kShuffledZstd: decompress(message.shuffled_zstd(), type, values); break;
    case v1::Samples::ENCODING_NOT_SET: refuse("samples are in no known encoding");
  }
}

v1::Chunk cut_chunk(std::span<const std::byte> array, const Index3& count, const Field& field, const Box& place,
                    const v1::Encoding& encoding) {
  std::vector<std::byte> part(place.volume() * field.sample_bytes());
  for_each_row(count, place, field.sample_bytes(), [&](std::size_t in_array, std::size_t in_part, std::size_t size) {
    std::memcpy(&part[in_part], &array[in_array], size);
  });
  v1::Chunk chunk;
  *chunk.mutable_place() = to_wire(place);
  chunk.set_type(enum_to_wire<v1::ScalarType>(field.type));
  chunk.set_components(field.components);
  *chunk.mutable_data() = encode(part, field.type, encoding);
  return chunk;
}

void paste_chunk(const v1::Chunk& chunk, std::span<std::byte> array, const Index3& count) {
  const Box whole{{}, count};
  const Box place = from_wire(chunk.place());
  if (place.empty() || !whole.contains(place)) refuse("the chunk " + to_string(place) + " lies outside the result");
  const ScalarType type = enum_from_wire(chunk.type(), ScalarType::float64, "scalar type");
  const std::size_t sample_bytes = array.size() / whole.volume();
  if (sample_bytes * whole.volume() != array.size() || size_of(type) * chunk.components() != sample_bytes) {
    refuse("a chunk's samples are not of the field's size");
  }
  std::vector<std::byte> part(place.volume() * sample_bytes);
  decode(chunk.data(), type, part);
  for_each_row(count, place, sample_bytes, [&](std::size_t in_array, std::size_t in_part, std::size_t size) {
    std::memcpy(&array[in_array], &part[in_part], size);
  });
}

}  // namespace idx::wire
