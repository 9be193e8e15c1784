#pragma once

// Cameras as values. Places in the picture count from its middle, to the right and upwards, in picture heights.

#include "model/state/space.hpp"
#include "model/state/state.hpp"

namespace idx::viewer {

struct Viewport {
  int width = 1;
  int height = 1;

  double aspect() const { return static_cast<double>(width) / height; }

  bool operator==(const Viewport&) const = default;
};

/// Three unit vectors at right angles.
struct CameraAxes {
  Vector3 right;
  Vector3 up;
  Vector3 forward;
};

CameraAxes axes_of(const Camera& camera);

/// Shows the whole volume with the world's z upwards, and leaves room for the labels of its axes.
Camera overview_camera(const Description& description, const Viewport& viewport);

/// The plane that a pane shows. Absent for the volume.
std::optional<Plane> plane_of(const Description& description, const State& state, Pane pane);

/// The pane's own camera, or the default one. A slice's camera always faces its plane, and moves along with it.
Camera camera_of(const Description& description, const State& state, Pane pane, const Viewport& viewport);

/// The physical height of the picture at the focal point.
double picture_height(const Camera& camera);

bool shows_all_of(const Camera& camera, const Viewport& viewport, const Bounds& bounds);

/// Turns the data about the focal point, as if it were a ball that is dragged by (x, y).
Camera orbited(Camera camera, double x, double y);

/// Moves what lies at the focal point by (x, y).
Camera panned(Camera camera, double x, double y);

/// Magnifies by `factor` about the place (x, y). It stops before the data, or the gap between samples, is lost from
/// sight.
Camera zoomed(Camera camera, const Description& description, double factor, double x, double y);

/// Turns about the focal point to look along an axis from its positive side, or from the other if it is there already.
Camera looking_along(Camera camera, const Description& description, int axis);

}  // namespace idx::viewer
