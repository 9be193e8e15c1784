#include "codec/codec.hpp"

#include <libdeflate.h>
#include <lz4.h>

#include <cstring>
#include <new>

#include "idx/error.hpp"

namespace idx {
namespace {

/// On floating-point data, higher levels take several times as long and gain a few percent.
constexpr int zip_level = 1;

bool unzip(std::span<const std::byte> packed, std::span<std::byte> plain) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!state) throw std::bad_alloc();
  return libdeflate_zlib_decompress(state.get(), packed.data(), packed.size(), plain.data(), plain.size(), nullptr) ==
         LIBDEFLATE_SUCCESS;
}

bool unlz4(std::span<const std::byte> packed, std::span<std::byte> plain) {
  return LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()), reinterpret_cast<char*>(plain.data()),
                             static_cast<int>(packed.size()), static_cast<int>(plain.size())) == std::ssize(plain);
}

/// Calls `move` with each sample's two offsets. The common sizes are constants, so that the copies are inlined.
void permute(std::span<const std::uint32_t> order, std::size_t block_bytes, const auto& move) {
  const auto with_size = [&](auto size) {
    for (std::size_t i = 0; i < order.size(); ++i) move(i * size, order[i] * size, size);
  };
  switch (const std::size_t size = block_bytes / order.size()) {
    case 1: return with_size(std::integral_constant<std::size_t, 1>{});
    case 2: return with_size(std::integral_constant<std::size_t, 2>{});
    case 4: return with_size(std::integral_constant<std::size_t, 4>{});
    case 8: return with_size(std::integral_constant<std::size_t, 8>{});
    default: return with_size(size);
  }
}

}  // namespace

std::size_t Compressor::compress(CodecId codec, std::span<const std::byte> plain, std::span<std::byte> packed) {
  if (codec == CodecId::lz4) {
    return LZ4_compress_default(reinterpret_cast<const char*>(plain.data()), reinterpret_cast<char*>(packed.data()),
                                static_cast<int>(plain.size()), static_cast<int>(packed.size()));
  }
  if (!zip_) zip_.reset(libdeflate_alloc_compressor(zip_level), libdeflate_free_compressor);
  if (!zip_) throw std::bad_alloc();
  return libdeflate_zlib_compress(zip_.get(), plain.data(), plain.size(), packed.data(), packed.size());
}

void decompress(CodecId codec, std::span<const std::byte> packed, std::span<std::byte> plain) {
  if (codec == CodecId::lz4 ? unlz4(packed, plain) : unzip(packed, plain)) return;
  throw Error(ErrorCode::damaged, codec == CodecId::lz4 ? "its lz4 data is corrupt" : "its zip data is corrupt");
}

void to_hz_order(std::span<const std::uint32_t> order, std::span<const std::byte> row_major, std::span<std::byte> hz) {
  permute(order, hz.size(), [=](std::size_t in_hz, std::size_t in_rows, auto size) {
    std::memcpy(hz.data() + in_hz, row_major.data() + in_rows, size);
  });
}

void from_hz_order(std::span<const std::uint32_t> order, std::span<const std::byte> hz,
                   std::span<std::byte> row_major) {
  permute(order, hz.size(), [=](std::size_t in_hz, std::size_t in_rows, auto size) {
    std::memcpy(row_major.data() + in_rows, hz.data() + in_hz, size);
  });
}

}  // namespace idx
