#pragma once

// Vectors and boxes in the grid's physical frame. No other public header includes this one, as its operators are
// those of a std::array. These are plain values and pure functions, and none throws.

#include <cmath>

#include "idx/geometry.hpp"

namespace idx {

inline Vector3 operator+(const Vector3& a, const Vector3& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Vector3 operator-(const Vector3& a, const Vector3& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Vector3 operator*(double factor, const Vector3& v) { return {factor * v[0], factor * v[1], factor * v[2]}; }

inline double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

inline Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline double length(const Vector3& v) { return std::hypot(v[0], v[1], v[2]); }

/// NaNs for the zero vector.
inline Vector3 normalized(const Vector3& v) {
  const double size = length(v);
  return {v[0] / size, v[1] / size, v[2] / size};
}

inline Vector3 along(int axis) {
  Vector3 direction{};
  direction[axis] = 1;
  return direction;
}

/// A closed box of physical space.
struct Bounds {
  Vector3 lo{};
  Vector3 hi{};

  Vector3 centre() const { return 0.5 * lo + 0.5 * hi; }
  Vector3 size() const { return hi - lo; }
};

}  // namespace idx
