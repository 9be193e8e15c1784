#include "codec/values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/sample.hpp"

namespace idx {
namespace {

template <class T>
bool all_finite_as(std::span<const std::byte> values) {
  int others = 0;
  for (std::size_t at = 0; at < values.size(); at += sizeof(T)) others |= !std::isfinite(load<T>(&values[at], 0));
  return others == 0;
}

/// Doubles that are not negative are ordered like their bits, with NaNs last. A maximum of integers is vectorized,
/// and loses no NaN.
template <class T>
double largest_difference_as(const ConstSamples& one, const std::byte* other, const Index3& count, int components) {
  std::int64_t largest = 0;
  const std::int64_t row_bytes = count[0] * components * static_cast<std::int64_t>(sizeof(T));
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      const std::int64_t row = y * one.step[1] + z * one.step[2];
      for (std::int64_t at = row; at < row + row_bytes; at += sizeof(T)) {
        const double difference = static_cast<double>(load<T>(one.data + at, 0)) - load<T>(other + at, 0);
        largest = std::max(largest, std::bit_cast<std::int64_t>(std::abs(difference)));
      }
    }
  }
  const auto difference = std::bit_cast<double>(largest);
  return std::isnan(difference) ? std::numeric_limits<double>::infinity() : difference;
}

}  // namespace

bool all_finite(ScalarType type, std::span<const std::byte> values, Instructions instructions) {
  return vectorized(instructions, [&] {
    return type == ScalarType::float32 ? all_finite_as<float>(values) : all_finite_as<double>(values);
  });
}

double largest_difference(const Field& field, const ConstSamples& one, const std::byte* other, const Index3& count,
                          Instructions instructions) {
  return vectorized(instructions, [&] {
    return field.type == ScalarType::float32 ? largest_difference_as<float>(one, other, count, field.components)
                                             : largest_difference_as<double>(one, other, count, field.components);
  });
}

}  // namespace idx
