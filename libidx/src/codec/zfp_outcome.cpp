#include "codec/zfp_outcome.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "codec/zfp.hpp"
#include "core/sample.hpp"

namespace idx {
namespace {

constexpr int group_values = 64;

/// The order in which zfp codes a group's coefficients, slow waves first, as x + 4y + 16z.
constexpr std::array<std::uint8_t, group_values> coding_order{
    0,  1,  4,  16, 20, 17, 5,  2,  8,  32, 21, 6,  18, 24, 9,  33, 36, 3,  12, 48, 22, 25,
    37, 40, 34, 10, 7,  19, 28, 13, 49, 52, 41, 38, 26, 23, 29, 53, 11, 35, 44, 14, 50, 56,
    42, 27, 39, 45, 30, 54, 57, 60, 51, 15, 43, 46, 58, 61, 55, 31, 62, 59, 47, 63};

/// As many groups as a register has lanes. A comparison gives -1 in the lanes where it holds, and 0 in the others.
template <class Real>
class Groups {
 public:
  static constexpr int lanes = 32 / sizeof(Real);
  using Offsets = std::array<std::int64_t, lanes>;

  Groups(const ZfpLoss& loss, const Index3& step)
      : budget_(static_cast<int>(std::lround(loss.rate * group_values)) - header_bits),
        fixed_rate_(loss.rate > 0),
        least_exponent_(fixed_rate_ ? 0 : std::ilogb(loss.tolerance)) {
    for (int i = 0; i < group_values; ++i) places_[i] = i % 4 * step[0] + i / 4 % 4 * step[1] + i / 16 * step[2];
  }

  bool predict(const std::byte* values, std::byte* out, const Offsets& starts) {
    for (int i = 0; i < group_values; ++i) {
      for (int lane = 0; lane < lanes; ++lane) reals_[i][lane] = load<Real>(values + starts[lane] + places_[i]);
    }
    if (!quantize()) return false;
    for (const int apart : {1, 4, 16}) for_each_line(apart, to_waves);
    // Base -2 needs no sign, so dropping low bits is all that the coder does to a number.
    for (Word& word : words_) word = (word + odd_bits) ^ odd_bits;
    fixed_rate_ ? keep_within_budget() : keep_within_tolerance();
    for (Word& word : words_) word = (word ^ odd_bits) - odd_bits;
    for (const int apart : {16, 4, 1}) for_each_line(apart, from_waves);
    for (int i = 0; i < group_values; ++i) {
      const Lanes<Real> reals = __builtin_convertvector(Int(words_[i]), Lanes<Real>) * unit_;
      for (int lane = 0; lane < lanes; ++lane) {
        const Real value = reals[lane];
        std::memcpy(out + starts[lane] + places_[i], &value, sizeof(Real));
      }
    }
    return true;
  }

 private:
  using Signed = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  using Unsigned = std::make_unsigned_t<Signed>;
  using Int = Lanes<Signed>;
  using Word = Lanes<Unsigned>;  ///< Unsigned, as sums may wrap around.

  static constexpr int planes = 8 * sizeof(Real);
  static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
  /// A flag and the group's exponent.
  static constexpr int header_bits = planes - fraction_bits;
  static constexpr Unsigned odd_bits = ~Unsigned{0} / 3 * 2;
  /// zfp keeps this many planes beyond the tolerance, for what its transform adds to an error.
  static constexpr int guard_planes = 8;

  /// Scales each group to integers, by its largest value. False where the scale or a result might leave the range.
  bool quantize() {
    Int largest{};
    for (const Lanes<Real>& reals : reals_) {
      const Int size = Int(reals) & std::numeric_limits<Signed>::max();
      largest = largest > size ? largest : size;
    }
    exponent_ = largest == 0 ? Int{} : (largest >> fraction_bits) - (bias - 1);
    for (int lane = 0; lane < lanes; ++lane) {
      if (exponent_[lane] < planes - bias || exponent_[lane] > bias - 2) return false;
    }
    const auto scale = Lanes<Real>((bias + planes - 2 - exponent_) << fraction_bits);
    unit_ = Lanes<Real>((bias - (planes - 2) + exponent_) << fraction_bits);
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

  static void mask_from(const Int& lowest_plane, Word& mask) {
    for (int lane = 0; lane < lanes; ++lane)
      mask[lane] = lowest_plane[lane] < planes ? ~Unsigned{0} << std::max<Signed>(lowest_plane[lane], 0) : 0;
  }

  void keep_within_tolerance() {
    Word kept{};
    mask_from(planes - guard_planes + least_exponent_ - exponent_, kept);
    for (Word& word : words_) word &= kept;
  }

  /// A coefficient takes a bit in each plane from the highest in which it, or a later one, has a 1.
  void find_heights() {
    Word later{};
    for (int i = group_values - 1; i >= 0; --i) {
      const Word& word = words_[coding_order[i]];
      later |= word;
      leads_[i] = (later ^ word) < word;
      Word rest = later;
      Int height{};
      for (int shift = planes / 2; shift > 0; shift /= 2) {
        const Int ends = rest >> shift == 0;
        height += ~ends & shift;
        rest = ends ? rest : rest >> shift;
      }
      heights_[i] = height + Int(rest);
    }
  }

  /// The bits that all planes from `lowest` up take. A leading 1 is announced by one more bit, except for the last
  /// coefficient, and so is the end of each plane that stops short of that.
  void cost_from(const Int& lowest, Int& bits) const {
    const Int& last = heights_.back();
    bits = planes - (last > lowest ? last + 1 : lowest);
    for (int i = 0; i < group_values; ++i) bits += (heights_[i] > lowest) & (heights_[i] - lowest - leads_[i]);
  }

  void keep_within_budget() {
    find_heights();
    Int lowest = Int{} + planes;
    Int left = Int{} + budget_;
    for (int count = planes; count > 0; count /= 2) {
      Int bits;
      cost_from(lowest - count, bits);
      const Int fits = (lowest >= count) & (bits <= budget_);
      lowest -= fits & count;
      left = fits ? budget_ - bits : left;
    }
    keep_part_of_plane(lowest, left);
  }

  /// Spends the bits that are `left` on the plane below `lowest`. If they end while the decoder looks for an announced
  /// 1, it puts that where it stands.
  void keep_part_of_plane(const Int& lowest, Int& left) {
    Word whole{};
    Word with_part{};
    mask_from(lowest, whole);
    mask_from(lowest - 1, with_part);
    const Word part = whole ^ with_part;
    Int looking{};
    for (int i = 0; i < group_values; ++i) {
      Word& word = words_[coding_order[i]];
      const Int plain = (heights_[i] > lowest) & (left > 0);
      const Int announced = (heights_[i] == lowest) & ~looking & (left > 0);
      left += plain | announced;
      looking |= announced;
      const Int found = looking & ((left == 0) | ((word & part) != 0));
      left += looking & (left > 0);
      looking &= ~found;
      word = (word & whole) | (((word & Word(plain)) | Word(found)) & part);
    }
  }

  std::array<Lanes<Real>, group_values> reals_{};
  std::array<Word, group_values> words_{};
  std::array<Int, group_values> heights_{};  ///< In the coding order, as are the leads.
  std::array<Int, group_values> leads_{};    ///< Whether the coefficient itself has that highest 1.
  Int exponent_{};
  Lanes<Real> unit_{};
  std::array<std::int64_t, group_values> places_{};
  int budget_;
  bool fixed_rate_;
  int least_exponent_;
};

template <class Real>
bool predict_all(int components, const ZfpLoss& loss, const ConstSamples& values, std::byte* out, const Index3& count) {
  Groups<Real> groups(loss, values.step);
  typename Groups<Real>::Offsets starts{};
  std::size_t filled = 0;
  for (std::int64_t z = 0; z < count[2]; z += 4) {
    for (std::int64_t y = 0; y < count[1]; y += 4) {
      for (std::int64_t i = 0; i < count[0] / 4 * components; ++i) {
        starts[filled++] = values.from({i / components * 4, y, z}).data - values.data + i % components * sizeof(Real);
        if (filled < starts.size()) continue;
        if (!groups.predict(values.data, out, starts)) return false;
        filled = 0;
      }
    }
  }
  if (filled == 0) return true;
  std::fill(starts.begin() + filled, starts.end(), starts[0]);
  return groups.predict(values.data, out, starts);
}

bool predict(const Field& field, const ZfpLoss& loss, const ConstSamples& values, std::byte* out, const Index3& count,
             Instructions instructions) {
  return vectorized(instructions, [&] {
    return field.type == ScalarType::float32 ? predict_all<float>(field.components, loss, values, out, count)
                                             : predict_all<double>(field.components, loss, values, out, count);
  });
}

/// Tries one rough group, at a rate and at a tolerance that both lose much.
bool library_rounds_as_predicted() {
  constexpr Index3 shape{4, 4, 4};
  constexpr Index3 step{1, 4, 16};
  constexpr double loss = 4;
  const Field field{.name = "", .type = ScalarType::float32};
  std::array<float, group_values> values{};
  for (int i = 0; i < group_values; ++i) values[i] = static_cast<float>(i * i * 37 % 101);
  const auto given = std::as_bytes(std::span(values));
  Bytes stream(given.size());
  Bytes decoded(given.size());
  Bytes predicted(given.size());
  const auto agrees = [&](const ZfpLoss& mode) {
    return predict(field, mode, dense(given.data(), shape, sizeof(float)), predicted.data(), shape,
                   Instructions::baseline) &&
           predicted == decoded;
  };
  ChunkCodec codec(field.type, loss);
  codec.encode(given.data(), step, shape, stream.data());
  codec.decode(stream.data(), decoded.data(), step);
  if (!agrees({.rate = loss})) return false;
  const std::string compression = zfp_compression(loss);
  const ZfpBlock block{compression, field, shape};
  decode_zfp_block(block, encode_zfp_block(block, given, stream), decoded);
  return agrees({.tolerance = loss});
}

}  // namespace

bool predict_zfp(const Field& field, const ZfpLoss& loss, const ConstSamples& values, std::byte* out,
                 const Index3& count, Instructions instructions) {
  static const bool trusted = library_rounds_as_predicted();
  return trusted && std::ranges::all_of(count, [](std::int64_t n) { return n % 4 == 0; }) &&
         predict(field, loss, values, out, count, instructions);
}

}  // namespace idx
