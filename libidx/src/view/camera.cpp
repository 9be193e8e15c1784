#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "idx/error.hpp"
#include "idx/view.hpp"
#include "view/check_view.hpp"
#include "view/frustum.hpp"
#include "view/space.hpp"

namespace idx {
namespace {

/// Leaves a little room round the data.
constexpr double margin = 1.05;

void check_positive(const std::string& name, double value) {
  if (value > 0 && std::isfinite(value)) return;
  throw Error(ErrorCode::invalid_argument, name + " is " + real_text(value) + "; it must be positive and finite");
}

/// The lower of the plane's two axes runs to the right, and the higher upwards.
Camera facing(const Bounds& plane, int axis, double aspect, double zoom) {
  const int across = axis == 0 ? 1 : 0;
  const int upward = axis == 2 ? 1 : 2;
  const Vector3 centre = plane.centre();
  const Vector3 size = plane.size();
  // The second term keeps the eye off a tiny plane that lies far from 0, where the first would be rounded away.
  const double distance = std::max(2 * length(size), 1e-9 * std::abs(centre[axis]));
  return {.position = centre + distance * cross(along(across), along(upward)),
          .focal_point = centre,
          .up = along(upward),
          .parallel = true,
          .parallel_scale = margin * std::max(size[upward], size[across] / aspect) / 2 / zoom};
}

/// With z upwards, from the least distance at which all eight corners are in the picture.
Camera oblique(const Bounds& volume, double aspect, double zoom) {
  const Vector3 backward = normalized({0.4, -0.9, 1.3});
  const Vector3 right = normalized(cross(along(2), backward));
  const Vector3 up = cross(backward, right);
  Camera camera{.focal_point = volume.centre(), .up = along(2)};
  const double slope = half_height_per_depth(camera) / margin;
  double distance = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Vector3 offset = volume.size();
    for (int axis = 0; axis < 3; ++axis) offset[axis] *= (corner >> axis & 1) == 1 ? 0.5 : -0.5;
    const double half_height = std::max(std::abs(dot(offset, up)), std::abs(dot(offset, right)) / aspect);
    distance = std::max(distance, dot(offset, backward) + half_height / slope);
  }
  // Zooming moves the eye, as a mouse wheel does, so a large zoom ends inside the volume.
  camera.position = camera.focal_point + distance / zoom * backward;
  camera.parallel_scale = distance / zoom * half_height_per_depth(camera);
  return camera;
}

}  // namespace

Camera default_camera(const Description& description, const std::optional<AxisSlice>& slice, double aspect,
                      double zoom) {
  check_shape(description, slice);
  check_positive("the viewport's aspect ratio", aspect);
  check_positive("the zoom", zoom);
  const Bounds bounds = drawn_bounds(description, description.box, slice);
  return slice ? facing(bounds, slice->axis, aspect, zoom) : oblique(bounds, aspect, zoom);
}

}  // namespace idx
