#include "core/strided.hpp"

#include <bit>
#include <cstring>

#include "core/vectorized.hpp"

namespace idx {
namespace {

constexpr std::int64_t cache_line_bytes = 64;
constexpr std::int64_t longest_prefetched_row = 2048;
constexpr std::int64_t rows_ahead = 4;

// The arguments are copies, so that the compiler knows that the stores do not change them.
template <class CopyRow>
void for_each_row(ConstSamples from, Samples to, Index3 count, const CopyRow& copy_row) {
  // Short rows end before the CPU has noticed the pattern, so it is told of the row that is a few ahead.
  const std::int64_t row_bytes = count[0] * from.step[0];
  const std::int64_t prefetched_bytes = row_bytes <= longest_prefetched_row ? row_bytes : 0;
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      const std::byte* row = from.from({0, y, z}).data;
      // The address may lie past the array, which a prefetch allows and pointer arithmetic does not.
      const std::uintptr_t ahead = std::bit_cast<std::uintptr_t>(row) + rows_ahead * from.step[1];
      for (std::int64_t at = 0; at < prefetched_bytes; at += cache_line_bytes)
        __builtin_prefetch(std::bit_cast<const void*>(ahead + at));
      copy_row(row, to.from({0, y, z}).data);
    }
  }
}

/// Sizes and steps that are given as std::integral_constant turn the loop into vector instructions.
void copy_spaced(const ConstSamples& from, const Samples& to, const Index3& count, auto size, auto from_step,
                 auto to_step) {
  for_each_row(from, to, count, [=, n = count[0]](const std::byte* __restrict in, std::byte* __restrict out) {
    for (std::int64_t x = 0; x < n; ++x) std::memcpy(out + x * to_step, in + x * from_step, size);
  });
}

template <std::int64_t Size>
void copy_fixed_size(const ConstSamples& from, const Samples& to, const Index3& count) {
  constexpr std::integral_constant<std::int64_t, Size> one;
  constexpr std::integral_constant<std::int64_t, 2 * Size> two;
  // Each level takes every second sample of a row, so these two cases carry most of the traffic.
  if (from.step[0] == two && to.step[0] == one) return copy_spaced(from, to, count, one, two, one);
  if (from.step[0] == one && to.step[0] == two) return copy_spaced(from, to, count, one, one, two);
  copy_spaced(from, to, count, one, from.step[0], to.step[0]);
}

template <std::size_t RowBytes>
void copy_fixed_rows(const ConstSamples& from, const Samples& to, const Index3& count) {
  for_each_row(from, to, count, [](const std::byte* in, std::byte* out) {
    for (std::size_t at = 0; at < RowBytes; at += 32) std::memcpy(out + at, in + at, 32);
  });
}

void copy_rows(const ConstSamples& from, const Samples& to, const Index3& count, std::size_t row_bytes) {
  // A block's rows are too short to pay for a call to memcpy.
  switch (row_bytes) {
    case 32: return copy_fixed_rows<32>(from, to, count);
    case 64: return copy_fixed_rows<64>(from, to, count);
    case 128: return copy_fixed_rows<128>(from, to, count);
    case 256: return copy_fixed_rows<256>(from, to, count);
    default:
      for_each_row(from, to, count, [=](const std::byte* in, std::byte* out) { std::memcpy(out, in, row_bytes); });
  }
}

IDX_VECTORIZED void copy_any(const ConstSamples& from, const Samples& to, const Index3& count, std::int64_t size) {
  if (from.step[0] == size && to.step[0] == size) return copy_rows(from, to, count, size * count[0]);
  switch (size) {
    case 1: return copy_fixed_size<1>(from, to, count);
    case 2: return copy_fixed_size<2>(from, to, count);
    case 4: return copy_fixed_size<4>(from, to, count);
    case 8: return copy_fixed_size<8>(from, to, count);
    case 12: return copy_fixed_size<12>(from, to, count);
    case 24: return copy_fixed_size<24>(from, to, count);
    default: copy_spaced(from, to, count, size, from.step[0], to.step[0]);
  }
}

}  // namespace

void copy_samples(const ConstSamples& from, const Samples& to, const Index3& count, std::size_t sample_bytes) {
  if (Box{{}, count}.empty()) return;
  // One large memcpy can bypass the cache.
  const Index3 gapless = dense(to.data, count, sample_bytes).step;
  if (from.step == gapless && to.step == gapless) {
    std::memcpy(to.data, from.data, gapless[2] * count[2]);
    return;
  }
  copy_any(from, to, count, static_cast<std::int64_t>(sample_bytes));
}

}  // namespace idx
