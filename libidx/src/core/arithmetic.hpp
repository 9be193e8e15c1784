#pragma once

#include <bit>
#include <cstdint>

namespace idx {

/// For a positive divisor and a dividend of either sign.
constexpr std::int64_t divide_up(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor + (dividend % divisor > 0 ? 1 : 0);
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) { return divide_up(value, unit) * unit; }

/// The number of halvings that bring `size` down to 1.
constexpr int log2_up(std::int64_t size) {
  return size <= 1 ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size - 1)));
}

/// For a positive value.
constexpr int log2_down(std::int64_t value) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value))) - 1;
}

constexpr std::int64_t power_of_two(int exponent) { return std::int64_t{1} << exponent; }

}  // namespace idx
