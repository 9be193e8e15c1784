#pragma once

// zfp's way from values to bit planes and back, for as many groups as a register has lanes.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>

#include "core/sample.hpp"
#include "core/vectorized.hpp"
#include "idx/box.hpp"

namespace idx::zfp_transform {

inline constexpr int group_values = 64;

/// The order in which zfp codes a group's coefficients, slow waves first, as x + 4y + 16z.
inline constexpr std::array<std::uint8_t, group_values> coding_order{
    0,  1,  4,  16, 20, 17, 5,  2,  8,  32, 21, 6,  18, 24, 9,  33, 36, 3,  12, 48, 22, 25,
    37, 40, 34, 10, 7,  19, 28, 13, 49, 52, 41, 38, 26, 23, 29, 53, 11, 35, 44, 14, 50, 56,
    42, 27, 39, 45, 30, 54, 57, 60, 51, 15, 43, 46, 58, 61, 55, 31, 62, 59, 47, 63};

template <class Real>
class Groups {
 public:
  static constexpr int lanes = 32 / sizeof(Real);
  static constexpr int planes = 8 * sizeof(Real);
  static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr int exponent_bits = planes - 1 - fraction_bits;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;

  /// For an array whose neighbouring values lie `step` bytes apart.
  explicit Groups(const Index3& step) : step_(step) {
    for (int i = 0; i < group_values; ++i) places_[i] = i % 4 * step[0] + i / 4 % 4 * step[1] + i / 16 * step[2];
  }

  /// Both are false where the scale of a group might leave the type's range.
  bool from_values(const std::byte* values, std::span<const Index3> indices) {
    for (int lane = 0; lane < lanes; ++lane) {
      const std::byte* group = values + start_of(indices[lane < std::ssize(indices) ? lane : 0]);
      for (int i = 0; i < group_values; ++i) reals_[i][lane] = load<Real>(group + places_[i]);
    }
    if (!quantize()) return false;
    for (const int apart : {1, 4, 16}) for_each_line(apart, to_waves);
    // In base -2, a number needs no sign, and its high bits alone come close to it.
    for (int i = 0; i < group_values; ++i) coded_[i] = (words_[coding_order[i]] + odd_bits) ^ odd_bits;
    transpose_bits<planes / 2>();
    return true;
  }

  bool to_values(std::byte* values, std::span<const Index3> indices) {
    if (!exponents_are_safe()) return false;
    transpose_bits<planes / 2>();
    for (int i = 0; i < group_values; ++i) words_[coding_order[i]] = (coded_[i] ^ odd_bits) - odd_bits;
    for (const int apart : {16, 4, 1}) for_each_line(apart, from_waves);
    const auto unit = Lanes<Real>((bias - (planes - 2) + exponent_) << fraction_bits);
    for (int i = 0; i < group_values; ++i) reals_[i] = __builtin_convertvector(Int(words_[i]), Lanes<Real>) * unit;
    for (int lane = 0; lane < std::ssize(indices); ++lane) {
      std::byte* group = values + start_of(indices[lane]);
      for (int i = 0; i < group_values; ++i) {
        const Real value = reals_[i][lane];
        std::memcpy(group + places_[i], &value, sizeof(Real));
      }
    }
    return true;
  }

  bool is_zero(int lane) const { return largest_[lane] == 0; }
  int exponent(int lane) const { return static_cast<int>(exponent_[lane]); }
  /// One bit of each coefficient, in the coding order.
  std::uint64_t plane(int lane, int number) const {
    std::uint64_t bits = 0;
    for (int at = 0; at < group_values; at += planes) bits |= std::uint64_t{coded_[at + number][lane]} << at;
    return bits;
  }

  /// Makes all groups zeros.
  void clear() {
    coded_ = {};
    exponent_ = Int{};
  }
  void set_exponent(int lane, int value) { exponent_[lane] = value; }
  void set_plane(int lane, int number, std::uint64_t bits) {
    for (int at = 0; at < group_values; at += planes) coded_[at + number][lane] = static_cast<Unsigned>(bits >> at);
  }

 private:
  using Signed = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  using Unsigned = std::make_unsigned_t<Signed>;
  using Int = Lanes<Signed>;
  using Word = Lanes<Unsigned>;  ///< Unsigned, as sums may wrap around.

  static constexpr Unsigned odd_bits = ~Unsigned{0} / 3 * 2;

  std::int64_t start_of(const Index3& index) const {
    return 4 * (index[0] * step_[0] + index[1] * step_[1] + index[2] * step_[2]);
  }

  bool exponents_are_safe() const {
    for (int lane = 0; lane < lanes; ++lane) {
      if (exponent_[lane] < planes - bias || exponent_[lane] > bias - 2) return false;
    }
    return true;
  }

  /// Scales each group to integers, by its largest value.
  bool quantize() {
    largest_ = Int{};
    for (const Lanes<Real>& reals : reals_) {
      const Int size = Int(reals) & std::numeric_limits<Signed>::max();
      largest_ = largest_ > size ? largest_ : size;
    }
    exponent_ = largest_ == 0 ? Int{} : (largest_ >> fraction_bits) - (bias - 1);
    if (!exponents_are_safe()) return false;
    const auto scale = Lanes<Real>((bias + planes - 2 - exponent_) << fraction_bits);
    for (int i = 0; i < group_values; ++i) words_[i] = Word(__builtin_convertvector(reals_[i] * scale, Int));
    return true;
  }

  /// Replaces `a` by the mean of the two, and `b` by what it has beyond that.
  static void split(Word& a, Word& b) {
    a = Word(Int(a + b) >> 1);
    b -= a;
  }

  static void join(Word& a, Word& b) {
    b += a;
    a = a + a - b;
  }

  static constexpr auto to_waves = [](Word& x, Word& y, Word& z, Word& w) {
    split(x, w);
    split(z, y);
    split(x, z);
    split(w, y);
    w += Word(Int(y) >> 1);
    y -= Word(Int(w) >> 1);
  };

  static constexpr auto from_waves = [](Word& x, Word& y, Word& z, Word& w) {
    y += Word(Int(w) >> 1);
    w -= Word(Int(y) >> 1);
    join(w, y);
    join(x, z);
    join(z, y);
    join(x, w);
  };

  void for_each_line(int apart, const auto& work) {
    for (int outer = 0; outer < group_values; outer += 4 * apart) {
      for (int i = outer; i < outer + apart; ++i)
        work(words_[i], words_[i + apart], words_[i + 2 * apart], words_[i + 3 * apart]);
    }
  }

  /// Swaps the corners of ever smaller squares of bits, until bit k of word i is bit i of word k.
  template <int Half>
  void transpose_bits() {
    constexpr Unsigned low_halves = ~Unsigned{0} / ((Unsigned{1} << Half) + 1);
    for (int square = 0; square < group_values; square += 2 * Half) {
      for (int i = square; i < square + Half; ++i) {
        const Word differing = ((coded_[i] >> Half) ^ coded_[i + Half]) & low_halves;
        coded_[i + Half] ^= differing;
        coded_[i] ^= differing << Half;
      }
    }
    if constexpr (Half > 1) transpose_bits<Half / 2>();
  }

  std::array<Lanes<Real>, group_values> reals_{};
  std::array<Word, group_values> words_{};
  std::array<Word, group_values> coded_{};
  Int largest_{};
  Int exponent_{};
  std::array<std::int64_t, group_values> places_{};
  Index3 step_;
};

}  // namespace idx::zfp_transform
