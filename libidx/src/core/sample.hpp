#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstring>

namespace idx {

static_assert(std::endian::native == std::endian::little, "samples go between memory and disk unswapped");

/// Element `index` of an array of T that need not be aligned.
template <class T>
T load(const std::byte* values, std::ptrdiff_t index = 0) {
  T value;
  std::memcpy(&value, values + index * static_cast<std::ptrdiff_t>(sizeof(T)), sizeof(T));
  return value;
}

/// Whether a sum of squares of very large or very small values may have left the range of a double.
template <class T>
bool squares_leave_range(double squares) {
  return std::is_same_v<T, double> && (squares > 1e300 || squares < 1e-300);
}

/// The one definition of a vector's magnitude: stored ranges must agree with readers to the last bit.
template <class T>
double magnitude(const std::byte* sample, int components) {
  double squares = 0;
  for (int component = 0; component < components; ++component) {
    const auto value = static_cast<double>(load<T>(sample, component));
    squares += value * value;
  }
  if (squares_leave_range<T>(squares)) {
    double length = 0;
    for (int component = 0; component < components; ++component) {
      const auto value = static_cast<double>(load<T>(sample, component));
      if (value != 0) length = std::hypot(length, value);
    }
    return length;
  }
  return std::sqrt(squares);
}

}  // namespace idx
