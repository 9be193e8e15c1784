#include "model/state/world.hpp"

#include <algorithm>
#include <cmath>

#include "idx/error.hpp"
#include "model/state/space.hpp"

namespace idx::viewer {

World::World(const Geometry& geometry) : geometry_(geometry) {
  if (!geometry.to_world) return;
  const std::array<double, 12>& map = *geometry.to_world;
  for (int axis = 0; axis < 3; ++axis) steps_[axis] = {map[axis], map[4 + axis], map[8 + axis]};
  determinant_ = dot(steps_[0], across(0));
}

bool World::turned() const { return geometry_.is_rotated() || determinant_ == 0; }

bool World::keeps_lengths() const {
  // Scanners give their directions with six digits or fewer.
  constexpr double rounding = 1e-3;
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b <= a; ++b) {
      if (std::abs(dot(steps_[a], steps_[b]) - (a == b ? 1 : 0)) > rounding) return false;
    }
  }
  return true;
}

Vector3 World::senses() const {
  return {std::copysign(1, slope(0)), std::copysign(1, slope(1)), std::copysign(1, slope(2))};
}

Vector3 World::normal(const Vector3& drawn) const {
  const Vector3 area = drawn[0] * across(0) + drawn[1] * across(1) + drawn[2] * across(2);
  return determinant_ == 0 ? area : 1 / determinant_ * area;
}

Bounds World::bounds(const Bounds& drawn) const {
  Bounds all{point(drawn.lo), point(drawn.lo)};
  for (int corner = 1; corner < 8; ++corner) {
    const Vector3 at = point(corner_of(drawn, corner));
    for (int axis = 0; axis < 3; ++axis) {
      all.lo[axis] = std::min(all.lo[axis], at[axis]);
      all.hi[axis] = std::max(all.hi[axis], at[axis]);
    }
  }
  return all;
}

Vector3 World::drawn_point(const Vector3& point) const {
  if (determinant_ == 0) {
    throw Error(ErrorCode::unsupported,
                "the dataset's to_world flattens its grid, so use the mouse to give a position");
  }
  return geometry_.grid_point(point);
}

Vector3 World::drawn_normal(const Vector3& normal) const {
  return {dot(steps_[0], normal), dot(steps_[1], normal), dot(steps_[2], normal)};
}

Range World::span(int axis, const Bounds& drawn) const {
  const double first = coordinate(axis, drawn.lo[axis]);
  const double last = coordinate(axis, drawn.hi[axis]);
  return {std::min(first, last), std::max(first, last)};
}

std::string World::axis_name(int axis) const { return std::string(turned() ? "grid " : "") + "xyz"[axis]; }

double World::slope(int axis) const {
  if (!turned()) return steps_[axis][axis];
  return length(steps_[axis]) > 0 ? length(steps_[axis]) : 1;
}

}  // namespace idx::viewer
