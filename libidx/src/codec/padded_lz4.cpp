#include "codec/padded_lz4.hpp"

#include <algorithm>
#include <cstring>

namespace idx {
namespace {

// An lz4 block is a series of sequences: a token with two lengths, literal bytes, and a match, which is a distance back
// to bytes that are to be repeated. The last sequence has no match.
constexpr std::size_t least_match = 4;
constexpr std::size_t most_in_token = 15;
constexpr std::size_t most_in_byte = 255;
constexpr std::size_t farthest_match = 65535;
/// The format wants a block to end in this many literals, at most.
constexpr std::size_t last_literals = 12;
/// A shorter run of zeros saves nothing.
constexpr std::size_t least_run = 8;

class Sequences {
 public:
  Sequences(std::span<std::byte> plain, std::span<std::byte> packed) : plain_(plain), packed_(packed) {}

  /// Adds all bytes up to `end`, of which those from `start` on stand for zeros.
  void add_zeros(std::size_t start, std::size_t end) {
    const std::size_t match_end = std::min(end, plain_.size() - std::min(plain_.size(), last_literals));
    const bool matched = match_end >= start + least_run && add_match(start, match_end);
    // The rest becomes literals.
    const std::size_t rest = matched ? match_end : start;
    std::memset(plain_.data() + rest, 0, end - rest);
  }

  std::size_t finish() { return add_literals(plain_.size(), 0) ? used_ : 0; }

 private:
  bool add_match(std::size_t start, std::size_t end) {
    plain_[start] = {};
    // Repeating the run before decodes faster than repeating one zero.
    const bool repeats = end - start <= done_ - last_run_ && start - last_run_ <= farthest_match;
    const std::size_t distance = repeats ? start - last_run_ : 1;
    const std::size_t match_start = repeats ? start : start + 1;
    if (!add_literals(match_start, end - match_start - least_match)) return false;
    put(distance % 256);
    put(distance / 256);
    put_rest_of(end - match_start - least_match);
    last_run_ = start;
    done_ = end;
    return true;
  }

  void put(std::size_t byte) { packed_[used_++] = static_cast<std::byte>(byte); }

  void put_rest_of(std::size_t length) {
    if (length < most_in_token) return;
    for (length -= most_in_token; length >= most_in_byte; length -= most_in_byte) put(most_in_byte);
    put(length);
  }

  /// Does nothing unless the whole sequence fits. Its bytes are then left to a later one, as literals.
  bool add_literals(std::size_t end, std::size_t match_length) {
    constexpr std::size_t framing = 5;
    const std::size_t count = end - done_;
    if (used_ + count + (count + match_length) / most_in_byte + framing > packed_.size()) return false;
    put(std::min(count, most_in_token) << 4 | std::min(match_length, most_in_token));
    put_rest_of(count);
    std::memcpy(packed_.data() + used_, plain_.data() + done_, count);
    used_ += count;
    return true;
  }

  std::span<std::byte> plain_;
  std::span<std::byte> packed_;
  std::size_t used_ = 0;
  std::size_t done_ = 0;
  std::size_t last_run_ = 0;  ///< Where the zeros start that end at `done_`.
};

/// Calls visit(start, end) for the bytes before each row that is inside, and for those after the last.
void for_each_gap(std::size_t bytes, const Index3& shape, const Box& inside, const auto& visit) {
  const std::size_t sample_bytes = bytes / (shape[0] * shape[1] * shape[2]);
  std::size_t start = 0;
  for (std::int64_t z = inside.lo[2]; z < inside.hi[2]; ++z) {
    for (std::int64_t y = inside.lo[1]; y < inside.hi[1]; ++y) {
      const std::size_t row = (z * shape[1] + y) * shape[0] * sample_bytes;
      visit(start, row + inside.lo[0] * sample_bytes);
      start = row + inside.hi[0] * sample_bytes;
    }
  }
  visit(start, bytes);
}

}  // namespace

void zero_padding(std::span<std::byte> plain, const Index3& shape, const Box& inside) {
  for_each_gap(plain.size(), shape, inside,
               [&](std::size_t start, std::size_t end) { std::memset(plain.data() + start, 0, end - start); });
}

std::size_t pack_padding(std::span<std::byte> plain, const Index3& shape, const Box& inside,
                         std::span<std::byte> packed) {
  Sequences sequences(plain, packed);
  for_each_gap(plain.size(), shape, inside,
               [&](std::size_t start, std::size_t end) { sequences.add_zeros(start, end); });
  return sequences.finish();
}

}  // namespace idx
