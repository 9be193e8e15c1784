#include "model/state/space.hpp"

#include <algorithm>
#include <cmath>

namespace idx::viewer {
namespace {

/// Of the sample whose cell holds the position, even where there is no such sample.
double rounded_index(const Description& description, const Vector3& position, int axis) {
  return std::floor(description.geometry.index(axis, position[axis]) + 0.5);
}

}  // namespace

Vector3 scaled(const Vector3& vector, const Vector3& factors) {
  return {vector[0] * factors[0], vector[1] * factors[1], vector[2] * factors[2]};
}

Vector3 unscaled(const Vector3& vector, const Vector3& factors) {
  return {vector[0] / factors[0], vector[1] / factors[1], vector[2] / factors[2]};
}

std::shared_ptr<const Description> as_drawn(std::shared_ptr<const Description> description,
                                            const Vector3& exaggeration) {
  if (exaggeration == Vector3{1, 1, 1}) return description;
  auto drawn = std::make_shared<Description>(*description);
  drawn->geometry = description->geometry.scaled(exaggeration);
  return drawn;
}

Vector3 corner_of(const Bounds& bounds, int number) {
  Vector3 corner;
  for (int axis = 0; axis < 3; ++axis) corner[axis] = (number >> axis & 1) == 1 ? bounds.hi[axis] : bounds.lo[axis];
  return corner;
}

Bounds bounds_of(const Description& description, const Box& region) {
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

Bounds bounds_of(const Description& description) { return cell_bounds(description, description.box); }

Bounds cell_bounds(const Description& description, const Box& box) {
  Bounds bounds;
  for (int axis = 0; axis < 3; ++axis) {
    bounds.lo[axis] = description.geometry.position(axis, static_cast<double>(box.lo[axis]) - 0.5);
    bounds.hi[axis] = description.geometry.position(axis, static_cast<double>(box.hi[axis]) - 0.5);
  }
  return bounds;
}

Vector3 position_of(const Description& description, const Index3& sample) {
  Vector3 position;
  for (int axis = 0; axis < 3; ++axis) {
    position[axis] = description.geometry.position(axis, static_cast<double>(sample[axis]));
  }
  return position;
}

std::optional<Index3> sample_at(const Description& description, const Vector3& position) {
  const Index3 sample = nearest_sample(description, position);
  for (int axis = 0; axis < 3; ++axis) {
    if (rounded_index(description, position, axis) != static_cast<double>(sample[axis])) return std::nullopt;
  }
  return sample;
}

Index3 nearest_sample(const Description& description, const Vector3& position) {
  Index3 sample;
  for (int axis = 0; axis < 3; ++axis) {
    const double above = std::fmax(rounded_index(description, position, axis), description.box.lo[axis]);
    sample[axis] = static_cast<std::int64_t>(std::fmin(above, description.box.hi[axis] - 1));
  }
  return sample;
}

std::vector<Vector3> section_of(const Bounds& bounds, const Plane& plane) {
  const Vector3 normal = normalized(plane.normal);
  std::vector<Vector3> corners;
  for (int corner = 0; corner < 8; ++corner) {
    for (const int bit : {1, 2, 4}) {
      if ((corner & bit) != 0) continue;
      const Vector3 from = corner_of(bounds, corner);
      const Vector3 to = corner_of(bounds, corner | bit);
      const double a = dot(from - plane.point, normal);
      const double b = dot(to - plane.point, normal);
      if ((a < 0) != (b < 0)) corners.push_back(from + a / (a - b) * (to - from));
    }
  }
  if (corners.empty()) return corners;
  Vector3 middle{};
  for (const Vector3& corner : corners) middle = middle + 1.0 / static_cast<double>(corners.size()) * corner;
  const Vector3 right = corners.front() - middle;
  const Vector3 up = cross(normal, right);
  std::ranges::sort(corners, {}, [&](const Vector3& corner) {
    return std::atan2(dot(corner - middle, up), dot(corner - middle, right));
  });
  return corners;
}

}  // namespace idx::viewer
