#include "core/scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "core/sample.hpp"

namespace idx {
namespace {

void add_value(Scan& scan, double value) {
  if (std::isfinite(value)) [[likely]] {
    scan.totals.range.include({value, value});
    scan.totals.sum += value;
  } else if (std::isnan(value)) {
    ++scan.totals.nans;
  } else {
    ++scan.totals.infinities;
    scan.infinite.include({value, value});
  }
}

using Doubles = Lanes<double>;
constexpr int quad = 4;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Four values that lie `step` bytes apart.
template <class T>
void load_quad(const std::byte* first, std::int64_t step, Doubles& values) {
  const auto at = [&](int i) { return static_cast<double>(load<T>(first + i * step)); };
  values = Doubles{at(0), at(1), at(2), at(3)};
}

/// Scalars, two registers at a time. The rows must be that many long. Gives up, and changes nothing, if there is a
/// NaN or an infinity: the sum shows them at no cost.
template <class T>
bool scan_finite_scalars(const ConstSamples& samples, const Index3& count, Scan& scan) {
  constexpr int lanes = sizeof(Lanes<T>) / sizeof(T);
  // Several sums, as each addition waits for the one before.
  constexpr int sum_count = std::min(2 * lanes / quad, 4);
  Lanes<T> lowest;
  std::memcpy(&lowest, samples.data, sizeof(lowest));
  Lanes<T> highest = lowest;
  std::array<Doubles, sum_count> sums{};
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      const std::byte* row = samples.from({0, y, z}).data;
      for (const std::byte* end = row + count[0] * sizeof(T); row != end; row += 2 * sizeof(lowest)) {
        Lanes<T> one;
        Lanes<T> other;
        std::memcpy(&one, row, sizeof(one));
        std::memcpy(&other, row + sizeof(one), sizeof(other));
        const Lanes<T> less = one < other ? one : other;
        const Lanes<T> more = one > other ? one : other;
        lowest = lowest < less ? lowest : less;
        highest = highest > more ? highest : more;
        for (int i = 0; i < 2 * lanes / quad; ++i) {
          Doubles values;
          load_quad<T>(row + i * sizeof(T) * quad, sizeof(T), values);
          sums[i % sum_count] += values;
        }
      }
    }
  }
  Totals totals;
  for (int i = 0; i < lanes; ++i)
    totals.range.include({static_cast<double>(lowest[i]), static_cast<double>(highest[i])});
  for (const Doubles& sum : sums) totals.sum += (sum[0] + sum[1]) + (sum[2] + sum[3]);
  if (!std::isfinite(totals.sum)) return false;
  include(scan.totals, totals);
  return true;
}

/// Scans values four at a time. NaNs cost nothing.
class alignas(sizeof(Doubles)) QuadScan {
 public:
  void add(const Doubles& four) {
    lowest_ = four < lowest_ ? four : lowest_;
    highest_ = four > highest_ ? four : highest_;
    const auto is_number = four <= infinity;
    sum_ += is_number ? four : Doubles{};
    numbers_ -= is_number;
  }

  /// False, and changes nothing, if there was an infinity among the `count` values.
  bool add_to(Scan& scan, std::int64_t count) const {
    Totals totals{.nans = static_cast<std::uint64_t>(count)};
    for (int i = 0; i < quad; ++i) {
      totals.range.include({lowest_[i], highest_[i]});
      totals.sum += sum_[i];
      totals.nans -= numbers_[i];
    }
    if (std::isfinite(totals.sum)) include(scan.totals, totals);
    return std::isfinite(totals.sum);
  }

 private:
  Doubles lowest_ = Doubles{} + infinity;
  Doubles highest_ = Doubles{} - infinity;
  Doubles sum_{};
  Lanes<std::int64_t> numbers_{};
};

void for_each_sample(const ConstSamples& samples, const Index3& count, int skip, const auto& visit) {
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      for (std::int64_t x = 0; x < count[0]; x += skip) visit(samples.from({x, y, z}).data);
    }
  }
}

template <class T>
void scan_one_by_one(const ConstSamples& samples, const Index3& count, int components, int channel, Scan& scan) {
  for_each_sample(samples, count, 1, [&](const std::byte* sample) {
    add_value(scan,
              channel < components ? static_cast<double>(load<T>(sample, channel)) : magnitude<T>(sample, components));
  });
}

/// Two neighbouring components of four samples that lie `step` bytes apart, in half the loads of one at a time.
template <class T>
void load_two_quads(const std::byte* first, std::int64_t step, Doubles& one, Doubles& other) {
  const auto pair = [&](int i) {
    return __builtin_convertvector(load<Lanes<T, 2>>(first + i * step), Lanes<double, 2>);
  };
  const Doubles even = __builtin_shufflevector(pair(0), pair(2), 0, 1, 2, 3);
  const Doubles odd = __builtin_shufflevector(pair(1), pair(3), 0, 1, 2, 3);
  one = __builtin_shufflevector(even, odd, 0, 4, 2, 6);
  other = __builtin_shufflevector(even, odd, 1, 5, 3, 7);
}

/// Adds four neighbouring vectors to a scan for each component, and one for the magnitude.
template <class T>
void add_vectors(const std::byte* first, int components, QuadScan* __restrict scans) {
  const auto step = static_cast<std::int64_t>(components * sizeof(T));
  Doubles squares{};
  Doubles one;
  Doubles other;
  const auto add = [&](int component, const Doubles& four) {
    scans[component].add(four);
    squares += four * four;
  };
  for (int component = 0; component + 1 < components; component += 2) {
    load_two_quads<T>(first + component * sizeof(T), step, one, other);
    add(component, one);
    add(component + 1, other);
  }
  if (components % 2 == 1) {
    load_quad<T>(first + (components - 1) * sizeof(T), step, one);
    add(components - 1, one);
  }
  // The lanes are spelled out, as indexing them in a loop would send the register through memory.
  if (squares_leave_range<T>(squares[0]) || squares_leave_range<T>(squares[1]) || squares_leave_range<T>(squares[2]) ||
      squares_leave_range<T>(squares[3])) [[unlikely]] {
    const auto length = [&](int lane) { return magnitude<T>(first + lane * step, components); };
    return scans[components].add(Doubles{length(0), length(1), length(2), length(3)});
  }
  scans[components].add(
      Doubles{std::sqrt(squares[0]), std::sqrt(squares[1]), std::sqrt(squares[2]), std::sqrt(squares[3])});
}

/// Takes any samples, in one pass. The rows' length must be a multiple of four.
template <class T>
void scan_in_fours(const ConstSamples& samples, const Index3& count, int components, std::span<Scan> channels) {
  const auto finish = [&](const QuadScan& scan, int channel) {
    if (!scan.add_to(channels[channel], count[0] * count[1] * count[2]))
      scan_one_by_one<T>(samples, count, components, channel, channels[channel]);
  };
  if (components == 1) {
    QuadScan scan;
    for_each_sample(samples, count, quad, [&](const std::byte* first) {
      Doubles four;
      load_quad<T>(first, sizeof(T), four);
      scan.add(four);
    });
    return finish(scan, 0);
  }
  std::vector<QuadScan> scans(components + 1);
  for_each_sample(samples, count, quad,
                  [&](const std::byte* first) { add_vectors<T>(first, components, scans.data()); });
  for (int channel = 0; channel <= components; ++channel) finish(scans[channel], channel);
}

/// Each way takes as much of the rows as it can, and leaves their ends to a slower one.
template <class T>
void scan_typed(const ConstSamples& samples, const Index3& count, int components, std::span<Scan> channels) {
  std::int64_t done = components == 1 ? count[0] - count[0] % (2 * sizeof(Lanes<T>) / sizeof(T)) : 0;
  if (done > 0 && !scan_finite_scalars<T>(samples, {done, count[1], count[2]}, channels[0])) done = 0;
  const std::int64_t in_fours = (count[0] - done) / quad * quad;
  if (in_fours > 0) scan_in_fours<T>(samples.from({done, 0, 0}), {in_fours, count[1], count[2]}, components, channels);
  done += in_fours;
  for (int channel = 0; done < count[0] && channel < (components > 1 ? components + 1 : 1); ++channel) {
    scan_one_by_one<T>(samples.from({done, 0, 0}), {count[0] - done, count[1], count[2]}, components, channel,
                       channels[channel]);
  }
}

}  // namespace

RegionRange Scan::bounds() const {
  RegionRange bounds{.range = totals.range, .has_nan = totals.nans > 0};
  bounds.range.include(infinite);
  return bounds;
}

void include(Totals& whole, const Totals& part) {
  whole.range.include(part.range);
  whole.sum += part.sum;
  whole.nans += part.nans;
  whole.infinities += part.infinities;
}

void scan_samples(const Field& field, const ConstSamples& samples, const Index3& count, std::span<Scan> channels,
                  Instructions instructions) {
  if (Box{{}, count}.empty()) return;
  // Rows and planes that follow each other without a gap are one long row.
  Index3 joined = count;
  for (const int axis : {1, 2}) {
    if (samples.step[axis] != joined[0] * samples.step[0]) break;
    joined[0] *= std::exchange(joined[axis], 1);
  }
  with_scalar_type(field.type, [&]<class T>(T) {
    vectorized(instructions, [&] { scan_typed<T>(samples, joined, field.components, channels); });
  });
}

}  // namespace idx
