#include "idx/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/checks.hpp"
#include "idx/error.hpp"
#include "idx/space.hpp"

namespace idx {
namespace {

double line_of_sample_zero(Centring centring) { return centring == Centring::cell ? 0.5 : 0.0; }

bool all_finite(const auto& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace

double Geometry::position(int axis, double index) const {
  const double line = index + line_of_sample_zero(centring);
  const auto& lines = coordinates[axis];
  if (lines.size() < 2) return (lines.empty() ? origin[axis] : lines[0]) + line * spacing[axis];
  const double below = std::fmax(0, std::fmin(std::floor(line), static_cast<double>(lines.size() - 2)));
  const auto at = static_cast<std::size_t>(below);
  return std::lerp(lines[at], lines[at + 1], line - below);
}

double Geometry::index(int axis, double position) const {
  const double shift = line_of_sample_zero(centring);
  const auto& lines = coordinates[axis];
  if (lines.size() < 2) return (position - (lines.empty() ? origin[axis] : lines[0])) / spacing[axis] - shift;
  const auto below = std::upper_bound(lines.begin() + 1, lines.end() - 1, position) - 1;
  return static_cast<double>(below - lines.begin()) + (position - below[0]) / (below[1] - below[0]) - shift;
}

bool Geometry::is_rotated() const {
  for (int row = 0; to_world && row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      if (row != column && (*to_world)[4 * row + column] != 0) return true;
    }
  }
  return false;
}

Vector3 Geometry::world_point(const Vector3& point) const {
  if (!to_world) return point;
  const auto row = [&](int axis) {
    const double* factors = &(*to_world)[4 * axis];
    return factors[0] * point[0] + factors[1] * point[1] + factors[2] * point[2] + factors[3];
  };
  return {row(0), row(1), row(2)};
}

Vector3 Geometry::grid_point(const Vector3& world) const {
  if (!to_world) return world;
  const auto step = [&](int axis) { return Vector3{(*to_world)[axis], (*to_world)[4 + axis], (*to_world)[8 + axis]}; };
  const Vector3 offset = world - world_point({});
  Vector3 point;
  for (int axis = 0; axis < 3; ++axis) {
    const Vector3 across = cross(step((axis + 1) % 3), step((axis + 2) % 3));
    point[axis] = dot(across, offset) / dot(across, step(axis));
  }
  return point;
}

double Geometry::world_position(int axis, double index) const {
  Vector3 point{};
  point[axis] = position(axis, index);
  return is_rotated() ? point[axis] : world_point(point)[axis];
}

Geometry Geometry::scaled(const Vector3& factors) const {
  Geometry result = *this;
  auto& map = result.to_world.emplace(to_world.value_or(std::array<double, 12>{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}));
  for (int axis = 0; axis < 3; ++axis) {
    result.origin[axis] *= factors[axis];
    result.spacing[axis] *= factors[axis];
    for (double& line : result.coordinates[axis]) line *= factors[axis];
    for (int row = 0; row < 3; ++row) map[4 * row + axis] /= factors[axis];
  }
  return result;
}

void Geometry::check(const Index3& size) const {
  if (!all_finite(origin) || (to_world && !all_finite(*to_world))) refuse("the geometry's origin must be finite");
  if (!all_finite(spacing) || std::ranges::min(spacing) <= 0) refuse("the spacing must be positive and finite");
  for (int axis = 0; axis < 3; ++axis) {
    const auto& lines = coordinates[axis];
    if (lines.empty()) continue;
    const std::string name = std::string("the ") + "xyz"[axis] + " coordinates";
    const std::int64_t needed = size[axis] + (centring == Centring::cell ? 1 : 0);
    if (std::ssize(lines) != needed) {
      refuse(name + " number " + std::to_string(lines.size()) + ", but the grid needs " + std::to_string(needed));
    }
    if (!all_finite(lines) || std::ranges::adjacent_find(lines, std::greater_equal{}) != lines.end()) {
      refuse(name + " must be finite and rising");
    }
  }
}

}  // namespace idx
