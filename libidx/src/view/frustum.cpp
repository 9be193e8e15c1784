#include "view/frustum.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

namespace idx {
namespace {

/// The rounding error in the dot product of two unit vectors that were built to be perpendicular.
constexpr double rounding = 1e-14;

}  // namespace

double half_height_per_depth(const Camera& camera) { return std::tan(camera.view_angle * std::numbers::pi / 360); }

Frustum::Frustum(const View& view)
    : eye_(view.camera.position),
      forward_(normalized(view.camera.focal_point - eye_)),
      right_(normalized(cross(forward_, normalized(view.camera.up)))),
      up_(cross(right_, forward_)),
      parallel_(view.camera.parallel) {
  const double half_height = parallel_ ? view.camera.parallel_scale : half_height_per_depth(view.camera);
  const double half_width = half_height * view.width / view.height;
  pixel_ = 2 * half_height / view.height;
  std::vector<Vector3> corners;
  for (const double x : {-half_width, half_width}) {
    for (const double y : {-half_height, half_height}) corners.push_back(x * right_ + y * up_);
  }
  if (parallel_) {
    find_half_spaces(corners, {forward_, -1.0 * forward_});
    return;
  }
  std::vector<Vector3> rays(corners.size());
  std::ranges::transform(corners, rays.begin(), [&](const Vector3& corner) { return normalized(forward_ + corner); });
  corner_cosine_ = dot(rays.front(), forward_);
  find_half_spaces({Vector3{}}, rays);
}

// Two convex bodies that do not meet are parted by a plane that is parallel to a face of one, or to an edge of each.
// The frustum's four sides alone would let through large boxes that lie diagonally off one of its edges.
void Frustum::find_half_spaces(const std::vector<Vector3>& corners, const std::vector<Vector3>& rays) {
  std::vector<Vector3> directions{along(0), along(1), along(2)};
  for (const Vector3& ray : rays) {
    for (const Vector3& edge : {right_, up_, along(0), along(1), along(2)}) {
      const Vector3 normal = cross(ray, edge);
      if (length(normal) > 0) directions.push_back(normalized(normal));
    }
  }
  for (const Vector3& direction : directions) {
    for (const Vector3& normal : {direction, -1.0 * direction}) {
      if (std::ranges::any_of(rays, [&](const Vector3& ray) { return dot(normal, ray) > rounding; })) continue;
      double limit = -std::numeric_limits<double>::infinity();
      for (const Vector3& corner : corners) limit = std::max(limit, dot(normal, corner));
      half_spaces_.push_back({normal, limit});
    }
  }
}

double Frustum::least_along(const Vector3& direction, const Bounds& bounds) const {
  double least = 0;
  for (int axis = 0; axis < 3; ++axis) {
    least += direction[axis] * ((direction[axis] > 0 ? bounds.lo[axis] : bounds.hi[axis]) - eye_[axis]);
  }
  return least;
}

bool Frustum::touches(const Bounds& bounds) const {
  return std::ranges::none_of(half_spaces_,
                              [&](const HalfSpace& side) { return least_along(side.normal, bounds) > side.limit; });
}

double Frustum::smallest_pixel(const Bounds& bounds) const {
  if (parallel_) return pixel_;
  Vector3 nearest{};
  for (int axis = 0; axis < 3; ++axis) nearest[axis] = std::clamp(eye_[axis], bounds.lo[axis], bounds.hi[axis]);
  // A box beside the eye reaches a depth of 0, but its visible part cannot be nearer than the second bound.
  return pixel_ * std::max(least_along(forward_, bounds), corner_cosine_ * length(nearest - eye_));
}

double Frustum::off_centre(const Vector3& point) const {
  const Vector3 offset = point - eye_;
  const double sideways = std::hypot(dot(offset, right_), dot(offset, up_));
  return parallel_ ? sideways : std::atan2(sideways, dot(offset, forward_));
}

}  // namespace idx
