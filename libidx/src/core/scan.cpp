#include "core/scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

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
class QuadScan {
 public:
  void add(const Doubles& four) {
    lowest_ = four < lowest_ ? four : lowest_;
    highest_ = four > highest_ ? four : highest_;
    const auto is_number = four <= infinity;
    sum_ += is_number ? four : Doubles{};
    nans_ += 1 + is_number;
  }

  /// False, and changes nothing, if there was an infinity.
  bool add_to(Scan& scan) const {
    Totals totals;
    for (int i = 0; i < quad; ++i) {
      totals.range.include({lowest_[i], highest_[i]});
      totals.sum += sum_[i];
      totals.nans += nans_[i];
    }
    if (std::isfinite(totals.sum)) include(scan.totals, totals);
    return std::isfinite(totals.sum);
  }

 private:
  Doubles lowest_ = Doubles{} + infinity;
  Doubles highest_ = Doubles{} - infinity;
  Doubles sum_{};
  Lanes<std::int64_t> nans_{};
};

/// Takes any samples, in batches of fours, one channel at a time.
template <class T>
class BatchScanner {
 public:
  BatchScanner(int components, std::span<Scan> channels) : components_(components), channels_(channels) {}

  void scan(const ConstSamples& samples, const Index3& count) {
    for (std::int64_t z = 0; z < count[2]; ++z) {
      for (std::int64_t y = 0; y < count[1]; ++y) {
        std::int64_t x = 0;
        for (; x + quad <= count[0]; x += quad) {
          fours_[size_++] = samples.from({x, y, z}).data;
          if (size_ == batch) flush();
        }
        for (; x < count[0]; ++x) {
          for (int channel = 0; channel < (components_ > 1 ? components_ + 1 : 1); ++channel)
            add_one(samples.from({x, y, z}).data, channel);
        }
      }
    }
    if (size_ > 0) flush();
  }

 private:
  static constexpr int batch = 64;

  std::int64_t sample_bytes() const { return components_ * static_cast<std::int64_t>(sizeof(T)); }

  void add_one(const std::byte* sample, int channel) {
    add_value(channels_[channel], channel < components_ ? static_cast<double>(load<T>(sample, channel))
                                                        : magnitude<T>(sample, components_));
  }

  void add_one_by_one(int channel) {
    for (int i = 0; i < size_ * quad; ++i) add_one(fours_[i / quad] + i % quad * sample_bytes(), channel);
  }

  void flush() {
    std::array<Doubles, batch> squares;
    for (int component = 0; component < components_; ++component) {
      QuadScan scan;
      for (int i = 0; i < size_; ++i) {
        Doubles four;
        load_quad<T>(fours_[i] + component * sizeof(T), sample_bytes(), four);
        scan.add(four);
        squares[i] = component == 0 ? four * four : squares[i] + four * four;
      }
      if (!scan.add_to(channels_[component])) add_one_by_one(component);
    }
    if (components_ > 1) add_magnitudes(squares);
    size_ = 0;
  }

  void add_magnitudes(const std::array<Doubles, batch>& squares) {
    QuadScan scan;
    for (int i = 0; i < size_; ++i) {
      Doubles four;
      for (int lane = 0; lane < quad; ++lane) four[lane] = std::sqrt(squares[i][lane]);
      for (int lane = 0; lane < quad; ++lane) {
        if (squares_leave_range<T>(squares[i][lane]))
          four[lane] = magnitude<T>(fours_[i] + lane * sample_bytes(), components_);
      }
      scan.add(four);
    }
    if (!scan.add_to(channels_[components_])) add_one_by_one(components_);
  }

  int components_;
  std::span<Scan> channels_;
  int size_ = 0;
  std::array<const std::byte*, batch> fours_{};  ///< Where four neighbouring samples start.
};

template <class T>
void scan_typed(const ConstSamples& samples, const Index3& count, int components, std::span<Scan> channels) {
  std::int64_t done = components == 1 ? count[0] - count[0] % (2 * sizeof(Lanes<T>) / sizeof(T)) : 0;
  if (done > 0 && !scan_finite_scalars<T>(samples, {done, count[1], count[2]}, channels[0])) done = 0;
  if (done == count[0]) return;
  BatchScanner<T>(components, channels).scan(samples.from({done, 0, 0}), {count[0] - done, count[1], count[2]});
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
