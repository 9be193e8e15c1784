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

/// Adds `count` values, four at a time as far as that goes. NaNs cost nothing, and infinities a second pass.
void scan_doubles(const double* values, std::int64_t count, Scan& scan) {
  Doubles lowest = Doubles{} + infinity;
  Doubles highest = -lowest;
  Doubles sum{};
  Lanes<std::int64_t> numbers{};
  std::int64_t done = 0;
  for (; done + quad <= count; done += quad) {
    Doubles four;
    std::memcpy(&four, values + done, sizeof(four));
    lowest = four < lowest ? four : lowest;
    highest = four > highest ? four : highest;
    const auto is_number = four <= infinity;
    sum += is_number ? four : Doubles{};
    numbers -= is_number;
  }
  Totals totals{.nans = static_cast<std::uint64_t>(done)};
  for (int i = 0; i < quad; ++i) {
    totals.range.include({lowest[i], highest[i]});
    totals.sum += sum[i];
    totals.nans -= numbers[i];
  }
  if (std::isfinite(totals.sum)) {
    include(scan.totals, totals);
  } else {
    done = 0;
  }
  for (; done < count; ++done) add_value(scan, values[done]);
}

/// Takes any samples, in batches of one component at a time.
template <class T>
class BatchScanner {
 public:
  BatchScanner(int components, std::span<Scan> channels) : components_(components), channels_(channels) {}

  void scan(const ConstSamples& samples, const Index3& count) {
    for (std::int64_t z = 0; z < count[2]; ++z) {
      for (std::int64_t y = 0; y < count[1]; ++y) {
        const std::byte* row = samples.from({0, y, z}).data;
        for (std::int64_t x = 0; x < count[0];) {
          const std::int64_t taken = std::min(count[0] - x, batch - size_);
          for (std::int64_t i = 0; i < taken; ++i) samples_[size_ + i] = row + (x + i) * samples.step[0];
          x += taken;
          size_ += taken;
          if (size_ == batch) flush();
        }
      }
    }
    flush();
  }

 private:
  static constexpr std::int64_t batch = 256;

  void flush() {
    std::fill_n(squares_.begin(), size_, 0);
    for (int component = 0; component < components_; ++component) {
      for (std::int64_t i = 0; i < size_; ++i) {
        values_[i] = static_cast<double>(load<T>(samples_[i], component));
        squares_[i] += values_[i] * values_[i];
      }
      scan_doubles(values_.data(), size_, channels_[component]);
    }
    if (components_ > 1) {
      for (std::int64_t i = 0; i < size_; ++i) values_[i] = std::sqrt(squares_[i]);
      for (std::int64_t i = 0; i < size_; ++i) {
        if (squares_leave_range<T>(squares_[i])) values_[i] = magnitude<T>(samples_[i], components_);
      }
      scan_doubles(values_.data(), size_, channels_[components_]);
    }
    size_ = 0;
  }

  int components_;
  std::span<Scan> channels_;
  std::int64_t size_ = 0;
  // Left uninitialised, as most scans are of a few samples.
  std::array<const std::byte*, batch> samples_;
  std::array<double, batch> values_;
  std::array<double, batch> squares_;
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
