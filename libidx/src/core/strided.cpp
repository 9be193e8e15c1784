#include "core/strided.hpp"

#include <bit>
#include <cstring>

#include "core/cache_line.hpp"

namespace idx {
namespace {

constexpr std::int64_t longest_prefetched_row = 2048;
constexpr std::int64_t rows_ahead = 4;
constexpr std::int64_t longest_prefetched_plane = 8192;
constexpr std::int64_t register_bytes = 32;
/// From here on, a call of memcpy pays.
constexpr std::int64_t long_run_bytes = 512;

template <std::int64_t Value>
constexpr std::integral_constant<std::int64_t, Value> constant;

/// In bytes. Where the rows of a small plane adjoin, the CPU follows them by itself, and loses its way between planes.
std::int64_t prefetch_distance(const ConstSamples& from, const Index3& count) {
  const std::int64_t row_bytes = count[0] * from.step[0];
  const std::int64_t plane_bytes = count[1] * row_bytes;
  if ((count[1] > 1 && from.step[1] != row_bytes) || plane_bytes > longest_prefetched_plane)
    return rows_ahead * from.step[1];
  return (plane_bytes > longest_prefetched_row ? 1 : rows_ahead) * from.step[2];
}

// The arguments are copies, so that the compiler knows that the stores do not change them.
template <class CopyRow>
void for_each_row(ConstSamples from, Samples to, Index3 count, const CopyRow& copy_row) {
  // Short rows end before the CPU has noticed the pattern, so it is told of the row that is a few ahead.
  const std::int64_t row_bytes = count[0] * from.step[0];
  const std::int64_t prefetched_bytes = row_bytes <= longest_prefetched_row ? row_bytes : 0;
  const std::int64_t distance = prefetch_distance(from, count);
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      const std::byte* row = from.from({0, y, z}).data;
      // The address may lie past the array, which a prefetch allows and pointer arithmetic does not.
      const std::uintptr_t ahead = std::bit_cast<std::uintptr_t>(row) + distance;
      for (std::int64_t at = 0; at < prefetched_bytes; at += cache_line_bytes)
        __builtin_prefetch(std::bit_cast<const void*>(ahead + at));
      copy_row(row, to.from({0, y, z}).data);
    }
  }
}

/// Copies at least `Move` bytes in moves of that size, of which the last may overlap the one before.
template <std::int64_t Move>
void copy_run(const std::byte* __restrict in, std::byte* __restrict out, std::int64_t size) {
  const auto move = [=](std::int64_t at) {
    Lanes<unsigned char, Move> bytes;
    std::memcpy(&bytes, in + at, Move);
    std::memcpy(out + at, &bytes, Move);
  };
  for (std::int64_t at = 0; at < size - Move; at += Move) move(at);
  move(size - Move);
}

/// Calls `work` with a function that copies `size` bytes: inline, unless they are many.
template <std::int64_t Move = register_bytes>
void with_run_copier(std::int64_t size, const auto& work) {
  if constexpr (Move == register_bytes) {
    if (size >= long_run_bytes) return work([=](const std::byte* in, std::byte* out) { std::memcpy(out, in, size); });
  }
  if constexpr (Move > 1) {
    if (size < Move) return with_run_copier<Move / 2>(size, work);
  }
  work([=](const std::byte* in, std::byte* out) { copy_run<Move>(in, out, size); });
}

/// Steps that are constants turn the loop into shuffles of whole registers.
template <class Word>
void copy_words(const ConstSamples& from, const Samples& to, const Index3& count, auto from_step, auto to_step) {
  for_each_row(from, to, count, [=, n = count[0]](const std::byte* __restrict in, std::byte* __restrict out) {
    for (std::int64_t x = 0; x < n; ++x) {
      Word word;
      std::memcpy(&word, in + x * from_step, sizeof(Word));
      std::memcpy(out + x * to_step, &word, sizeof(Word));
    }
  });
}

/// The finest levels take every second or fourth sample of a row, and vectors mostly have two to four components.
template <class Word>
void copy_words(const ConstSamples& from, const Samples& to, const Index3& count) {
  constexpr std::int64_t size = sizeof(Word);
  if (to.step[0] == size) {
    switch (from.step[0]) {
      case 2 * size: return copy_words<Word>(from, to, count, constant<2 * size>, constant<size>);
      case 3 * size: return copy_words<Word>(from, to, count, constant<3 * size>, constant<size>);
      case 4 * size: return copy_words<Word>(from, to, count, constant<4 * size>, constant<size>);
      default: return copy_words<Word>(from, to, count, from.step[0], constant<size>);
    }
  }
  if (from.step[0] == size && to.step[0] == 2 * size)
    return copy_words<Word>(from, to, count, constant<size>, constant<2 * size>);
  copy_words<Word>(from, to, count, from.step[0], to.step[0]);
}

void copy_rows(const ConstSamples& from, const Samples& to, const Index3& count, std::int64_t row_bytes) {
  const auto unrolled = [&](auto size) {
    for_each_row(from, to, count,
                 [=](const std::byte* in, std::byte* out) { copy_run<register_bytes>(in, out, size); });
  };
  // The rows of most blocks.
  switch (row_bytes) {
    case 64: return unrolled(constant<64>);
    case 128: return unrolled(constant<128>);
    case 256: return unrolled(constant<256>);
    default: with_run_copier(row_bytes, [&](const auto& copy) { for_each_row(from, to, count, copy); });
  }
}

void copy_any(const ConstSamples& from, const Samples& to, const Index3& count, std::int64_t size) {
  if (from.step[0] == size && to.step[0] == size) return copy_rows(from, to, count, size * count[0]);
  switch (size) {
    case 1: return copy_words<std::uint8_t>(from, to, count);
    case 2: return copy_words<std::uint16_t>(from, to, count);
    case 4: return copy_words<std::uint32_t>(from, to, count);
    case 8: return copy_words<std::uint64_t>(from, to, count);
    default: break;
  }
  with_run_copier(size, [&](const auto& copy) {
    for_each_row(from, to, count, [=, n = count[0]](const std::byte* in, std::byte* out) {
      for (std::int64_t x = 0; x < n; ++x) copy(in + x * from.step[0], out + x * to.step[0]);
    });
  });
}

}  // namespace

void copy_samples(const ConstSamples& from, const Samples& to, const Index3& count, std::size_t sample_bytes,
                  Instructions instructions) {
  if (Box{{}, count}.empty()) return;
  // One large memcpy can bypass the cache.
  const Index3 gapless = dense(to.data, count, sample_bytes).step;
  if (from.step == gapless && to.step == gapless) {
    std::memcpy(to.data, from.data, gapless[2] * count[2]);
    return;
  }
  vectorized(instructions, [&] { copy_any(from, to, count, static_cast<std::int64_t>(sample_bytes)); });
}

}  // namespace idx
