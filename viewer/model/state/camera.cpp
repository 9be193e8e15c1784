#include "model/state/camera.hpp"

#include <algorithm>
#include <numbers>

#include "model/state/world.hpp"

namespace idx::viewer {
namespace {

constexpr double room_for_axes = 1.16;
constexpr double margin = 1.05;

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

/// A direction as the rulers count it, in the grid's frame.
Vector3 by_rulers(const Description& description, const Vector3& direction) {
  return scaled(direction, World(description.geometry).senses());
}

Vector3 upward_for(const Description& description, const Vector3& backward) {
  return by_rulers(description, along(std::abs(backward[2]) > 0.8 ? 1 : 2));
}

/// Shows all of the plane's cut through the box, from the side to which its normal points.
Camera facing(const Description& description, const Plane& plane, double aspect) {
  const Bounds bounds = bounds_of(description);
  const Vector3 backward = normalized(plane.normal);
  const Vector3 right = normalized(cross(upward_for(description, backward), backward));
  const Vector3 up = cross(backward, right);
  const double diagonal = length(bounds.size());
  const Vector3 foot = bounds.centre() + dot(plane.point - bounds.centre(), backward) * backward;
  // It is the whole box that fits the picture, so that the picture holds still while the plane slides through it.
  double reach = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const Vector3 offset = corner_of(bounds, corner) - bounds.centre();
    reach = std::max({reach, std::abs(dot(offset, up)), std::abs(dot(offset, right)) / aspect});
  }
  return {.position = foot + 2 * diagonal * backward,
          .focal_point = foot,
          .up = up,
          .parallel = true,
          .parallel_scale = margin * reach};
}

}  // namespace

CameraAxes axes_of(const Camera& camera) {
  const Vector3 forward = normalized(camera.focal_point - camera.position);
  const Vector3 right = normalized(cross(forward, camera.up));
  return {.right = right, .up = cross(right, forward), .forward = forward};
}

Camera overview_camera(const Description& description, const Viewport& viewport) {
  const Bounds bounds = bounds_of(description);
  // A flat domain is seen from higher up, or it would be mostly edge.
  const Vector3 size = bounds.size();
  const double height = std::lerp(0.95, 0.55, std::min(1.0, size[2] / std::min(size[0], size[1])));
  const Vector3 backward = by_rulers(description, normalized({0.5, -1, height}));
  Camera camera{.position = backward, .up = by_rulers(description, along(2))};
  const CameraAxes axes = axes_of(camera);
  double distance = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const Vector3 offset = corner_of(bounds, corner) - bounds.centre();
    const double reach =
        std::max(std::abs(dot(offset, axes.up)), std::abs(dot(offset, axes.right)) / viewport.aspect());
    distance = std::max(distance, dot(offset, backward) + 2 * room_for_axes * reach / height_per_depth(camera));
  }
  camera.focal_point = bounds.centre();
  camera.position = bounds.centre() + distance * backward;
  camera.parallel_scale = picture_height(camera) / 2;
  return camera;
}

std::optional<Plane> plane_of(const Description& description, const State& state, Pane pane) {
  if (pane == Pane::oblique) return state.oblique;
  const std::optional<AxisSlice> slice = state.axis_slice(pane);
  if (!slice) return std::nullopt;
  return Plane{.point = position_of(description, state.slices), .normal = along(slice->axis)};
}

Camera camera_of(const Description& description, const State& state, Pane pane, const Viewport& viewport) {
  const std::optional<Camera>& own = state.camera(pane);
  if (pane == Pane::volume) {
    return own ? *own : overview_camera(description, viewport);
  }
  Camera camera = pane == Pane::oblique ? facing(description, state.oblique, viewport.aspect())
                                        : default_camera(description, state.axis_slice(pane), viewport.aspect());
  if (!own) return camera;
  const Vector3 forward = axes_of(camera).forward;
  const Vector3 shift = own->focal_point - camera.focal_point;
  camera.parallel_scale = picture_height(*own) / 2;
  return moved(camera, shift - dot(shift, forward) * forward);
}

double picture_height(const Camera& camera) {
  if (camera.parallel) return 2 * camera.parallel_scale;
  return height_per_depth(camera) * length(camera.focal_point - camera.position);
}

bool shows_all_of(const Camera& camera, const Viewport& viewport, const Bounds& bounds) {
  const CameraAxes axes = axes_of(camera);
  for (int corner = 0; corner < 8; ++corner) {
    const Vector3 offset = corner_of(bounds, corner) - camera.position;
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

Camera looking_along(Camera camera, const Description& description, int axis) {
  const Vector3 positive = by_rulers(description, along(axis));
  const Vector3 backward = (dot(axes_of(camera).forward, positive) < -0.999 ? -1.0 : 1.0) * positive;
  camera.position = camera.focal_point + length(camera.position - camera.focal_point) * backward;
  camera.up = upward_for(description, backward);
  return camera;
}

}  // namespace idx::viewer
