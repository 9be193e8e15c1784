#pragma once

// Plain values and pure functions. Only parse_scalar_type throws.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

namespace idx {

enum class ScalarType : std::uint8_t { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

/// Static text.
std::string_view to_string(ScalarType type);
/// The inverse of to_string. Throws ErrorCode::invalid_argument, listing the valid names.
ScalarType parse_scalar_type(std::string_view name);
std::size_t size_of(ScalarType type);

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function>
decltype(auto) with_scalar_type(ScalarType type, const Function& function) {
  // NOLINTBEGIN(bugprone-branch-clone): each branch passes another type.
  switch (type) {
    case ScalarType::int8: return function(std::int8_t{});
    case ScalarType::uint8: return function(std::uint8_t{});
    case ScalarType::int16: return function(std::int16_t{});
    case ScalarType::uint16: return function(std::uint16_t{});
    case ScalarType::int32: return function(std::int32_t{});
    case ScalarType::uint32: return function(std::uint32_t{});
    case ScalarType::int64: return function(std::int64_t{});
    case ScalarType::uint64: return function(std::uint64_t{});
    case ScalarType::float32: return function(float{});
    case ScalarType::float64: break;
  }
  // NOLINTEND(bugprone-branch-clone)
  return function(double{});
}

template <class T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= 8)
constexpr ScalarType scalar_type_of() {
  using enum ScalarType;
  constexpr bool is_signed = std::is_signed_v<T>;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? float32 : float64;
  if (sizeof(T) == 1) return is_signed ? int8 : uint8;
  if (sizeof(T) == 2) return is_signed ? int16 : uint16;
  if (sizeof(T) == 4) return is_signed ? int32 : uint32;
  return is_signed ? int64 : uint64;
}

/// A named variable. A sample is `components` values of `type`, side by side.
struct Field {
  std::string name;  ///< Any UTF-8 text.
  ScalarType type = ScalarType::float32;
  int components = 1;
  std::string units{};

  std::size_t sample_bytes() const { return size_of(type) * static_cast<std::size_t>(components); }

  bool operator==(const Field&) const = default;
};

/// In place of a component's number: a scalar field's value, or a vector field's magnitude.
inline constexpr int value_or_magnitude = -1;

/// One component of the sample at `sample`, or its value_or_magnitude. `sample` need not be aligned, and
/// `component` is not checked.
double value_of(const Field& field, const std::byte* sample, int component = value_or_magnitude);

/// A closed interval of values. The default one is empty.
struct Range {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  bool empty() const { return !(min <= max); }
  bool overlaps(const Range& other) const { return min <= other.max && other.min <= max; }
  void include(const Range& other) {
    if (other.min < min) min = other.min;
    if (other.max > max) max = other.max;
  }

  bool operator==(const Range&) const = default;
};

}  // namespace idx
