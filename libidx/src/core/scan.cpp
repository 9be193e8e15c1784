#include "core/scan.hpp"

#include <cmath>

#include "core/sample.hpp"
#include "core/vectorized.hpp"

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

template <class T>
void scan_one_by_one(const ConstSamples& samples, const Index3& count, int components, std::span<Scan> channels) {
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      for (std::int64_t x = 0; x < count[0]; ++x) {
        const std::byte* sample = samples.from({x, y, z}).data;
        for (int i = 0; i < components; ++i) add_value(channels[i], static_cast<double>(load<T>(sample, i)));
        if (components > 1) add_value(channels[components], magnitude<T>(sample, components));
      }
    }
  }
}

/// Scalars, a vector register at a time. The rows must be whole registers long. Gives up, and changes nothing, if
/// there is a NaN or an infinity: these are rare, and the sum shows them at no cost.
template <class T>
bool scan_in_lanes(const ConstSamples& samples, const Index3& count, Scan& scan) {
  constexpr int lanes = 32 / sizeof(T);
  using Values [[gnu::vector_size(32)]] = T;
  using Quad [[gnu::vector_size(4 * sizeof(T))]] = T;
  using Sums [[gnu::vector_size(32)]] = double;
  Values lowest;
  std::memcpy(&lowest, samples.data, sizeof(Values));
  Values highest = lowest;
  Sums sums[lanes / 4] = {};
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      const std::byte* row = samples.from({0, y, z}).data;
      for (const std::byte* end = row + count[0] * sizeof(T); row != end; row += sizeof(Values)) {
        Values values;
        std::memcpy(&values, row, sizeof(Values));
        lowest = lowest < values ? lowest : values;
        highest = highest > values ? highest : values;
        for (int i = 0; i < lanes / 4; ++i) {
          Quad quad;
          std::memcpy(&quad, row + i * sizeof(Quad), sizeof(Quad));
          sums[i] += Sums{static_cast<double>(quad[0]), static_cast<double>(quad[1]), static_cast<double>(quad[2]),
                          static_cast<double>(quad[3])};
        }
      }
    }
  }
  Totals totals;
  for (int i = 0; i < lanes; ++i) {
    totals.range.include({static_cast<double>(lowest[i]), static_cast<double>(highest[i])});
    totals.sum += sums[i / 4][i % 4];
  }
  if (!std::isfinite(totals.sum)) return false;
  include(scan.totals, totals);
  return true;
}

template <class T>
void scan_typed(const ConstSamples& samples, const Index3& count, int components, std::span<Scan> channels) {
  std::int64_t done = components == 1 ? count[0] - count[0] % (32 / sizeof(T)) : 0;
  if (done > 0 && !scan_in_lanes<T>(samples, {done, count[1], count[2]}, channels[0])) done = 0;
  if (done == count[0]) return;
  scan_one_by_one<T>(samples.from({done, 0, 0}), {count[0] - done, count[1], count[2]}, components, channels);
}

IDX_VECTORIZED void scan_any(const Field& field, const ConstSamples& samples, const Index3& count,
                             std::span<Scan> channels) {
  with_scalar_type(field.type, [&]<class T>(T) { scan_typed<T>(samples, count, field.components, channels); });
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

void scan_samples(const Field& field, const ConstSamples& samples, const Index3& count, std::span<Scan> channels) {
  if (!Box{{}, count}.empty()) scan_any(field, samples, count, channels);
}

}  // namespace idx
