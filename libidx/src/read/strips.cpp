#include "read/strips.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <type_traits>

namespace idx {
namespace {

/// A zone is as thick as a block of this many levels below the finest. The coarser blocks hold 1/64 of the samples.
constexpr int zone_levels = 5;
constexpr std::int64_t cache_line_bytes = 64;
constexpr std::int64_t rows_ahead = 3;

Index3 region_size(const Blocking& blocking, int level) {
  return blocking.bits().stride(std::max(0, level - 1 - blocking.bits_per_block()));
}

std::vector<std::vector<Strip>> zones_of(const Blocking& blocking, std::span<const BlockNumber> blocks,
                                         const Index3& zone_size) {
  // By the zone's z, y and x, and then by the level and the strip's z and y. A block counts where its first sample is.
  std::map<Index3, std::map<Index3, Strip>> zones;
  for (const BlockNumber block : blocks) {
    const auto [x, y, z] = blocking.bits().position(block << blocking.bits_per_block());
    zones[{z / zone_size[2], y / zone_size[1], x / zone_size[0]}][{blocking.level(block), z, y}].push_back(block);
  }
  std::vector<std::vector<Strip>> result;
  for (auto& [place, strips] : zones) {
    result.emplace_back();
    for (auto& [row, strip] : strips) result.back().push_back(std::move(strip));
  }
  return result;
}

void for_each_row(std::span<const Segment> segments, const auto& copy_row) {
  const Index3 count = segments.front().count;
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      for (const Segment& segment : segments) {
        copy_row(segment.from.from({0, y, z}).data, segment.to.from({0, y, z}).data, segment.count[0]);
      }
    }
  }
}

template <std::size_t Size>
constexpr std::integral_constant<std::size_t, Size> fixed;

/// Stores of single samples fill the processor's queue long before the next cache line is asked for, so it is told of
/// a row that comes soon.
void copy_spaced(std::span<const Segment> segments, auto size) {
  const Index3 count = segments.front().count;
  for (std::int64_t row = 0; row < count[1] * count[2]; ++row) {
    const std::int64_t later = std::min(row + rows_ahead, count[1] * count[2] - 1);
    const Index3 at{0, row % count[1], row / count[1]};
    const Index3 coming{0, later % count[1], later / count[1]};
    for (const Segment& segment : segments) {
      const std::int64_t samples = segment.count[0];
      const std::int64_t from_step = segment.from.step[0];
      const std::int64_t to_step = segment.to.step[0];
      const std::byte* ahead = segment.to.from(coming).data;
      for (std::int64_t i = 0; i < samples * to_step; i += std::max(to_step, cache_line_bytes))
        __builtin_prefetch(ahead + i, 1);
      const std::byte* in = segment.from.from(at).data;
      std::byte* out = segment.to.from(at).data;
#pragma GCC unroll 8
      for (std::int64_t x = 0; x < samples; ++x) std::memcpy(out + x * to_step, in + x * from_step, size);
    }
  }
}

#ifdef __SSE2__
/// Wider stores are no faster, since memory sets the pace, and fewer arrays are aligned for them.
bool copy_past_cache(std::span<const Segment> segments, std::int64_t sample_bytes) {
  const auto is_aligned = [&](const Segment& segment) {
    const auto& [data, step] = segment.to;
    return (std::bit_cast<std::intptr_t>(data) | step[1] | step[2] | segment.count[0] * sample_bytes) % 16 == 0;
  };
  if (!std::ranges::all_of(segments, is_aligned)) return false;
  for_each_row(segments, [=](const std::byte* in, std::byte* out, std::int64_t count) {
#pragma GCC unroll 8
    for (std::int64_t at = 0; at < count * sample_bytes; at += 16)
      _mm_stream_si128(reinterpret_cast<__m128i*>(out + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + at)));
  });
  _mm_sfence();
  return true;
}
#else
bool copy_past_cache(std::span<const Segment> /*segments*/, std::int64_t /*sample_bytes*/) { return false; }
#endif

}  // namespace

std::vector<std::vector<Strip>> strips_by_zone(const Blocking& blocking, std::span<const BlockNumber> blocks,
                                               std::size_t most_blocks, std::size_t least_zones) {
  if (blocks.empty()) return {};
  const int finest = blocking.level(blocks.back());
  // No level has narrower blocks than the finest.
  const std::int64_t width = region_size(blocking, finest)[0] * static_cast<std::int64_t>(std::bit_floor(most_blocks));
  for (int level = finest - zone_levels;; ++level) {
    const Index3 size = region_size(blocking, level);
    auto zones = zones_of(blocking, blocks, {width, size[1], size[2]});
    if (zones.size() >= least_zones || level == finest) return zones;
  }
}

void copy_strip(std::span<const Segment> segments, std::size_t sample_bytes, bool past_cache) {
  if (segments.empty()) return;
  const auto size = static_cast<std::int64_t>(sample_bytes);
  const auto has_whole_rows = [&](const Segment& segment) {
    return segment.count[0] == 1 || (segment.from.step[0] == size && segment.to.step[0] == size);
  };
  if (std::ranges::all_of(segments, has_whole_rows)) {
    if (past_cache && copy_past_cache(segments, size)) return;
    return for_each_row(
        segments, [=](const std::byte* in, std::byte* out, std::int64_t count) { std::memcpy(out, in, count * size); });
  }
  switch (size) {
    case 1: return copy_spaced(segments, fixed<1>);
    case 2: return copy_spaced(segments, fixed<2>);
    case 4: return copy_spaced(segments, fixed<4>);
    case 8: return copy_spaced(segments, fixed<8>);
    case 12: return copy_spaced(segments, fixed<12>);
    case 24: return copy_spaced(segments, fixed<24>);
    default: return copy_spaced(segments, sample_bytes);
  }
}

}  // namespace idx
