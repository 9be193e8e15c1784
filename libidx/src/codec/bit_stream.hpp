#pragma once

// Streams of bits, lowest first. Both touch up to 16 bytes behind their position.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/sample.hpp"

namespace idx {

inline std::uint64_t low_bits(std::uint64_t bits, int count) {
  return count < 64 ? bits & ((std::uint64_t{1} << count) - 1) : bits;
}

class BitWriter {
 public:
  explicit BitWriter(std::byte* stream) : stream_(stream) {}

  std::int64_t position() const { return position_; }

  /// `bits` has no 1 beyond the lowest `count`, which are at most 64.
  void put(std::uint64_t bits, int count) {
    const auto used = static_cast<int>(position_ & 63);
    word_ |= bits << used;
    flush();
    word_ = used + count < 64 ? word_ : bits >> 1 >> (63 - used);
    position_ += count;
  }

  /// Stores the last word, filled up with zeros.
  void flush() { std::memcpy(stream_ + (position_ >> 6) * 8, &word_, sizeof(word_)); }

 private:
  std::byte* stream_;
  std::int64_t position_ = 0;
  std::uint64_t word_ = 0;
};

class BitReader {
 public:
  explicit BitReader(const std::byte* stream) : stream_(stream) {}

  std::int64_t position() const { return position_; }

  /// The next 64 bits.
  std::uint64_t peek() const {
    const auto used = static_cast<int>(position_ & 63);
    const std::int64_t word = position_ >> 6;
    return load<std::uint64_t>(stream_, word) >> used | load<std::uint64_t>(stream_, word + 1) << 1 << (63 - used);
  }

  void skip(int count) { position_ += count; }

  std::uint64_t take(int count) {
    const std::uint64_t bits = low_bits(peek(), count);
    skip(count);
    return bits;
  }

 private:
  const std::byte* stream_;
  std::int64_t position_ = 0;
};

}  // namespace idx
