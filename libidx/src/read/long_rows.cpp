#include "read/long_rows.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/cache_line.hpp"

namespace idx {
namespace {

constexpr std::int64_t rows_ahead = 4;
/// Wider stores are no faster, since memory sets the pace, and fewer arrays are aligned for them.
constexpr std::int64_t register_bytes = 16;

using Register = Lanes<std::uint8_t, register_bytes>;

Register load(const std::byte* in) {
  Register bytes;
  std::memcpy(&bytes, in, register_bytes);
  return bytes;
}

#ifdef __SSE2__
/// `out` is a multiple of register_bytes.
void stream(Register bytes, std::byte* out) {
  _mm_stream_si128(reinterpret_cast<__m128i*>(out), reinterpret_cast<__m128i>(bytes));
}
void finish_streams() { _mm_sfence(); }
#else
void stream(Register bytes, std::byte* out) { std::memcpy(out, &bytes, register_bytes); }
void finish_streams() {}
#endif

/// Samples of `Size` bytes from both in turn: the first or the second half of them.
template <int Size, int Half>
Register interleaved(Register first, Register second) {
  return [&]<int... Byte>(std::integer_sequence<int, Byte...>) {
    return __builtin_shufflevector(
        first, second,
        (Byte / Size % 2 * register_bytes + Half * register_bytes / 2 + Byte / Size / 2 * Size + Byte % Size)...);
  }(std::make_integer_sequence<int, register_bytes>{});
}

template <std::int64_t Size>
constexpr std::integral_constant<std::int64_t, Size> fixed;

/// Calls `work` with the size, as a constant if it is a common one.
void with_size(std::int64_t size, const auto& work) {
  switch (size) {
    case 1: return work(fixed<1>);
    case 2: return work(fixed<2>);
    case 4: return work(fixed<4>);
    case 8: return work(fixed<8>);
    case 12: return work(fixed<12>);
    case 24: return work(fixed<24>);
    default: return work(size);
  }
}

/// Visits each row's index, and that of one which comes soon.
void for_each_row(Index3 count, const auto& visit) {
  const auto advance = [&](Index3& row) {
    row = row[1] + 1 < count[1] ? Index3{0, row[1] + 1, row[2]} : Index3{0, 0, row[2] + 1};
  };
  Index3 row{};
  Index3 coming{};
  for (std::int64_t i = -rows_ahead; i < count[1] * count[2]; ++i) {
    if (i >= 0) {
      visit(row, coming);
      advance(row);
    }
    if (i + rows_ahead + 1 < count[1] * count[2]) advance(coming);
  }
}

/// Visits each row's index and place. Nearly every row lies in another page, and a store that must look its page up
/// holds up all that follow. A prefetch has that done in time.
void for_each_place(Samples to, const Index3& count, const auto& visit) {
  for_each_row(count, [&](const Index3& row, const Index3& coming) {
    __builtin_prefetch(to.from(coming).data, 0, 0);
    visit(row, to.from(row).data);
  });
}

/// Has `compose` put each row together in the fastest cache, and stores it from there.
void store_rows(const Samples& to, const Index3& count, std::int64_t size, bool past_cache, const auto& compose) {
  if (!past_cache) return for_each_place(to, count, compose);
  const std::int64_t bytes = count[0] * size;
  std::vector<std::byte> buffer(bytes);
  for_each_place(to, count, [bytes, &compose, line = buffer.data()](const Index3& row, std::byte* out) {
    compose(row, line);
    // Cache lines that the row shares with other data would go to memory in pieces.
    const std::int64_t head = std::min(bytes, -std::bit_cast<std::intptr_t>(out) & (cache_line_bytes - 1));
    const std::int64_t tail = bytes - (bytes - head) % cache_line_bytes;
#pragma GCC unroll 4
    for (std::int64_t at = head; at < tail; at += register_bytes) stream(load(line + at), out + at);
    std::memcpy(out, line, head);
    std::memcpy(out + tail, line + tail, bytes - tail);
  });
  finish_streams();
}

/// Stores of single samples fill the processor's queue long before the next cache line is asked for, so it is told of
/// a row that comes soon.
void copy_spaced(std::span<const Segment> segments, auto size) {
  for_each_row(segments.front().count, [&](const Index3& row, const Index3& coming) {
    for (const Segment& segment : segments) {
      const std::int64_t samples = segment.count[0];
      const std::int64_t from_step = segment.from.step[0];
      const std::int64_t to_step = segment.to.step[0];
      const std::byte* ahead = segment.to.from(coming).data;
      for (std::int64_t i = 0; i < samples * to_step; i += std::max(to_step, cache_line_bytes))
        __builtin_prefetch(ahead + i, 1);
      const std::byte* in = segment.from.from(row).data;
      std::byte* out = segment.to.from(row).data;
#pragma GCC unroll 8
      for (std::int64_t x = 0; x < samples; ++x) std::memcpy(out + x * to_step, in + x * from_step, size);
    }
  });
}

/// Whether the segments' samples lie side by side, and land `step` bytes apart with no gap between the segments.
bool form_rows(std::span<const Segment> segments, std::int64_t size, std::int64_t step) {
  std::int64_t offset = 0;
  for (const auto& [from, to, count] : segments) {
    if (to.data - segments.front().to.data != offset) return false;
    if (count[0] > 1 && (from.step[0] != size || to.step[0] != step)) return false;
    offset += count[0] * step;
  }
  return true;
}

std::int64_t samples_in_row(std::span<const Segment> segments) {
  std::int64_t samples = 0;
  for (const Segment& segment : segments) samples += segment.count[0];
  return samples;
}

void interleave(const std::byte* __restrict first, const std::byte* __restrict second, std::byte* __restrict out,
                std::int64_t count, auto size) {
  for (std::int64_t x = 0; x < count; ++x) {
    std::memcpy(out + 2 * x * size, first + x * size, size);
    std::memcpy(out + (2 * x + 1) * size, second + x * size, size);
  }
}

bool can_stream(std::span<const Segment> segments, const Samples& to, std::int64_t size) {
  std::int64_t all = std::bit_cast<std::intptr_t>(to.data) | to.step[1] | to.step[2];
  for (const Segment& segment : segments) all |= segment.count[0] * size;
  return all % register_bytes == 0;
}

/// `start_row` gives a function that takes the row's bytes from the segments, a register at a time, and streams them.
void stream_rows(std::span<const Segment> segments, const Samples& to, std::int64_t size, const auto& start_row) {
  const Segment first = segments.front();
  for_each_place(to, first.count, [&](const Index3& row, std::byte* out) {
    const std::int64_t offset = first.from.from(row).data - first.from.data;
    auto store = start_row(row, out);
    for (const Segment& segment : segments) {
      const std::byte* in = segment.from.data + offset;
      const std::byte* end = in + segment.count[0] * size;
      for (; end - in >= cache_line_bytes; in += cache_line_bytes) {
        for (std::int64_t at = 0; at < cache_line_bytes; at += register_bytes) store(load(in + at));
      }
      for (; in < end; in += register_bytes) store(load(in));
    }
  });
  finish_streams();
}

/// For rows that start with a sample of `between`, and end with one of the segments.
template <int Size>
void stream_woven(std::span<const Segment> segments, const Segment& between) {
  stream_rows(segments, between.to, Size, [&](const Index3& row, std::byte* out) {
    return [out, other = between.from.from(row).data](Register second) mutable {
      const Register first = load(other);
      stream(interleaved<Size, 0>(first, second), out);
      stream(interleaved<Size, 1>(first, second), out + register_bytes);
      other += register_bytes;
      out += 2 * register_bytes;
    };
  });
}

/// One row, which may start and end with a sample of either kind.
void weave_row(std::span<const Segment> segments, const Segment& between, const Index3& row, std::byte* out,
               auto size) {
  const std::byte* other = between.from.from(row).data;
  std::int64_t others = between.count[0];
  if (between.to.data < segments.front().to.data) {
    std::memcpy(out, other, size);
    out += size;
    other += size;
    --others;
  }
  for (const Segment& segment : segments) {
    const std::byte* in = segment.from.from(row).data;
    const std::int64_t pairs = std::min(segment.count[0], others);
    interleave(in, other, out, pairs, size);
    out += 2 * pairs * size;
    other += pairs * size;
    others -= pairs;
    if (pairs < segment.count[0]) std::memcpy(out, in + pairs * size, size);
  }
}

}  // namespace

void copy_strip(std::span<const Segment> segments, std::size_t sample_bytes, bool past_cache) {
  if (segments.empty()) return;
  const auto size = static_cast<std::int64_t>(sample_bytes);
  if (!form_rows(segments, size, size)) return with_size(size, [&](auto bytes) { copy_spaced(segments, bytes); });
  const Segment& first = segments.front();
  if (past_cache && can_stream(segments, first.to, size)) {
    return stream_rows(segments, first.to, size, [](const Index3&, std::byte* out) {
      return [out](Register bytes) mutable { stream(bytes, std::exchange(out, out + register_bytes)); };
    });
  }
  const Index3 all{samples_in_row(segments), first.count[1], first.count[2]};
  store_rows(first.to, all, size, past_cache, [&](const Index3& row, std::byte* out) {
    for (const auto& [from, to, count] : segments) {
      std::memcpy(out, from.from(row).data, count[0] * size);
      out += count[0] * size;
    }
  });
}

void weave_strip(std::span<const Segment> segments, const Segment& between, std::size_t sample_bytes, bool past_cache) {
  const auto size = static_cast<std::int64_t>(sample_bytes);
  const std::int64_t own = samples_in_row(segments);
  const auto alternate = [&] {
    const std::int64_t lead = segments.front().to.data - between.to.data;
    const std::int64_t more_at_end = between.count[0] - own - (lead > 0 ? 1 : 0);
    return std::abs(lead) == size && (more_at_end == 0 || more_at_end == -1);
  };
  if (segments.empty() || !form_rows(segments, size, 2 * size) || !form_rows({&between, 1}, size, 2 * size) ||
      !alternate()) {
    copy_strip({&between, 1}, sample_bytes, false);
    return copy_strip(segments, sample_bytes, false);
  }
  const Samples to{std::min(between.to.data, segments.front().to.data), between.to.step};
  if (past_cache && to.data == between.to.data && own == between.count[0] && can_stream(segments, to, size)) {
    switch (size) {
      case 1: return stream_woven<1>(segments, between);
      case 2: return stream_woven<2>(segments, between);
      case 4: return stream_woven<4>(segments, between);
      case 8: return stream_woven<8>(segments, between);
      default: break;
    }
  }
  with_size(size, [&](auto bytes) {
    store_rows(to, {own + between.count[0], between.count[1], between.count[2]}, size, past_cache,
               [&](const Index3& row, std::byte* out) { weave_row(segments, between, row, out, bytes); });
  });
}

}  // namespace idx
