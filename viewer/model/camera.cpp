#include "model/camera.hpp"

#include <algorithm>
#include <numbers>

namespace idx::viewer {
namespace {

double height_per_depth(const Camera& camera) { return 2 * std::tan(camera.view_angle * std::numbers::pi / 360); }

Camera moved(Camera camera, const Vector3& shift) {
  camera.position = camera.position + shift;
  camera.focal_point = camera.focal_point + shift;
  return camera;
}

/// Rodrigues' formula. `axis` is a unit vector.
Vector3 rotated(const Vector3& vector, const Vector3& axis, double angle) {
  return std::cos(angle) * vector + std::sin(angle) * cross(axis, vector) +
         (1 - std::cos(angle)) * dot(axis, vector) * axis;
}

double smallest_gap(const Description& description) {
  double gap = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& lines = description.geometry.coordinates[axis];
    if (lines.size() < 2) gap = std::min(gap, description.geometry.spacing[axis]);
    for (std::size_t i = 1; i < lines.size(); ++i) gap = std::min(gap, lines[i] - lines[i - 1]);
  }
  return gap;
}

}  // namespace

CameraAxes axes_of(const Camera& camera) {
  const Vector3 forward = normalized(camera.focal_point - camera.position);
  const Vector3 right = normalized(cross(forward, camera.up));
  return {.right = right, .up = cross(right, forward), .forward = forward};
}

Camera camera_of(const Description& description, const Layer& layer, const Viewport& viewport) {
  if (!layer.camera) return default_camera(description, layer.shown_slice(), viewport.aspect());
  if (layer.mode == Mode::volume) return *layer.camera;
  const auto [axis, index] = layer.slice;
  Vector3 shift{};
  shift[axis] = description.geometry.position(axis, static_cast<double>(index)) - layer.camera->focal_point[axis];
  return moved(*layer.camera, shift);
}

double picture_height(const Camera& camera) {
  if (camera.parallel) return 2 * camera.parallel_scale;
  return height_per_depth(camera) * length(camera.focal_point - camera.position);
}

bool shows_all_of(const Camera& camera, const Viewport& viewport, const Bounds& bounds) {
  const CameraAxes axes = axes_of(camera);
  for (int corner = 0; corner < 8; ++corner) {
    const Vector3 offset = bounds.corner(corner) - camera.position;
    const double reach =
        camera.parallel ? camera.parallel_scale : dot(offset, axes.forward) * height_per_depth(camera) / 2;
    if (std::abs(dot(offset, axes.up)) > reach || std::abs(dot(offset, axes.right)) > reach * viewport.aspect()) {
      return false;
    }
  }
  return true;
}

Camera orbited(Camera camera, double x, double y) {
  if (x == 0 && y == 0) return camera;
  const CameraAxes axes = axes_of(camera);
  const Vector3 axis = normalized(y * axes.right - x * axes.up);
  const double angle = std::numbers::pi * std::hypot(x, y);
  camera.position = camera.focal_point + rotated(camera.position - camera.focal_point, axis, angle);
  camera.up = rotated(axes.up, axis, angle);
  return camera;
}

Camera panned(Camera camera, double x, double y) {
  const CameraAxes axes = axes_of(camera);
  return moved(camera, -picture_height(camera) * (x * axes.right + y * axes.up));
}

Camera zoomed(Camera camera, const Description& description, double factor, double x, double y) {
  const double height = picture_height(camera);
  const double lowest = std::min(height, 2 * smallest_gap(description));
  const double highest = std::max(height, 20 * length(bounds_of(description).size()));
  const double scale = std::clamp(height / factor, lowest, highest) / height;
  camera = panned(camera, -x, -y);
  camera.parallel_scale *= scale;
  if (!camera.parallel) camera.position = camera.focal_point + scale * (camera.position - camera.focal_point);
  return panned(camera, x, y);
}

}  // namespace idx::viewer
