#include "wire/zstd_frames.hpp"

#include <zstd.h>

#include <type_traits>
#include <vector>

#include "idx/error.hpp"

namespace idx::wire {
namespace {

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

/// Only loops of a constant width are vectorized.
void with_width(std::size_t width, const auto& function) {
  switch (width) {
    case 2: return function(std::integral_constant<std::size_t, 2>{});
    case 4: return function(std::integral_constant<std::size_t, 4>{});
    case 8: return function(std::integral_constant<std::size_t, 8>{});
    default: return function(std::integral_constant<std::size_t, 1>{});
  }
}

}  // namespace

std::string pack(std::span<const std::byte> values, std::size_t width) {
  std::vector<std::byte> planes(values.size());
  with_width(width, [&](auto fixed) { shuffle<fixed>(values.data(), planes.data(), values.size() / fixed); });
  std::string frame(ZSTD_compressBound(planes.size()), '\0');
  const std::size_t size = ZSTD_compress(frame.data(), frame.size(), planes.data(), planes.size(), zstd_level);
  if (ZSTD_isError(size) != 0) throw Error(ErrorCode::internal, std::string("zstd: ") + ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

void unpack(const std::string& frame, std::span<std::byte> values, std::size_t width) {
  std::vector<std::byte> planes(values.size());
  if (ZSTD_decompress(planes.data(), planes.size(), frame.data(), frame.size()) != planes.size()) {
    throw Error(ErrorCode::invalid_argument,
                "compressed data does not give the expected " + std::to_string(values.size()) + " bytes");
  }
  with_width(width, [&](auto fixed) { unshuffle<fixed>(planes.data(), values.data(), values.size() / fixed); });
}

std::string unpack_at_most(const std::string& frame, std::size_t most_bytes) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());  // Its error codes are huge.
  if (size > most_bytes) throw Error(ErrorCode::invalid_argument, "compressed data is damaged or too large");
  std::string bytes(size, '\0');
  unpack(frame, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

}  // namespace idx::wire
