#pragma once

// Physical space, in the grid's own frame.

#include <cmath>

#include "idx/description.hpp"

namespace idx::viewer {

inline Vector3 operator+(const Vector3& a, const Vector3& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Vector3 operator-(const Vector3& a, const Vector3& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Vector3 operator*(double s, const Vector3& a) { return {s * a[0], s * a[1], s * a[2]}; }
inline double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double length(const Vector3& a) { return std::hypot(a[0], a[1], a[2]); }
inline Vector3 normalized(const Vector3& a) { return 1 / length(a) * a; }

struct Bounds {
  Vector3 lo{};
  Vector3 hi{};

  Vector3 size() const { return hi - lo; }
  Vector3 centre() const { return lo + 0.5 * size(); }
  /// Bit 0 of `number` chooses the side in x, bit 1 in y and bit 2 in z.
  Vector3 corner(int number) const {
    return {((number & 1) != 0 ? hi : lo)[0], ((number & 2) != 0 ? hi : lo)[1], ((number & 4) != 0 ? hi : lo)[2]};
  }

  bool operator==(const Bounds&) const = default;
};

/// Where a region of bricks is drawn: from its first sample to its neighbour's first, so that regions meet. At the
/// dataset's faces it ends half a sample outside, which is the face of a cell.
inline Bounds bounds_of(const Description& description, const Box& region) {
  Bounds bounds;
  for (int axis = 0; axis < 3; ++axis) {
    const auto place = [&](std::int64_t index) {
      const bool face = index == description.box.lo[axis] || index == description.box.hi[axis];
      return description.geometry.position(axis, static_cast<double>(index) - (face ? 0.5 : 0));
    };
    bounds.lo[axis] = place(region.lo[axis]);
    bounds.hi[axis] = place(region.hi[axis]);
  }
  return bounds;
}

inline Bounds bounds_of(const Description& description) { return bounds_of(description, description.box); }

}  // namespace idx::viewer
