#include "view/check_view.hpp"

#include <algorithm>
#include <string>

#include "core/checks.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"
#include "view/space.hpp"

namespace idx {
namespace {

constexpr int most_pixels_per_side = 32768;

/// Squares and sums of coordinates up to this stay finite.
constexpr double largest_coordinate = 1e150;

/// The sine of the smallest angle between the up vector and the line of sight that still fixes the picture's roll.
constexpr double least_sine = 1e-9;

bool usable(double value) { return std::abs(value) <= largest_coordinate; }

void check_camera(const Camera& camera) {
  for (const Vector3& vector : {camera.position, camera.focal_point, camera.up}) {
    if (!std::ranges::all_of(vector, usable)) {
      refuse("the camera's position, focal point and up vector must be finite, and at most " +
             real_text(largest_coordinate));
    }
  }
  if (camera.position == camera.focal_point) refuse("the camera stands on its focal point; move one of them");
  const double sine = length(cross(normalized(camera.focal_point - camera.position), normalized(camera.up)));
  if (!(sine >= least_sine)) refuse("the camera's up vector is zero or lies along its line of sight; choose another");
  if (camera.parallel && !(camera.parallel_scale > 0 && usable(camera.parallel_scale))) {
    refuse("the camera's parallel scale is " + real_text(camera.parallel_scale) + "; it must be positive and finite");
  }
  if (!camera.parallel && !(camera.view_angle > 0 && camera.view_angle < 180)) {
    refuse("the camera's view angle is " + real_text(camera.view_angle) + "; choose one between 0 and 180 degrees");
  }
}

void check_picture(const View& view) {
  if (std::min(view.width, view.height) < 1 || std::max(view.width, view.height) > most_pixels_per_side) {
    refuse("the viewport is " + std::to_string(view.width) + "x" + std::to_string(view.height) +
           "; each side must have 1 to " + std::to_string(most_pixels_per_side) + " pixels");
  }
  if (!(view.pixel_error > 0 && std::isfinite(view.pixel_error))) {
    refuse("the pixel error is " + real_text(view.pixel_error) + "; it must be positive and finite");
  }
}

void check_exaggeration(const Description& description, const View& view) {
  for (int axis = 0; axis < 3; ++axis) {
    const double factor = view.exaggeration[axis];
    if (factor == 1) continue;
    const double lo = factor * description.geometry.position(axis, static_cast<double>(description.box.lo[axis] - 1));
    const double hi = factor * description.geometry.position(axis, static_cast<double>(description.box.hi[axis]));
    if (!(hi - lo >= 1 / largest_coordinate && usable(lo) && usable(hi))) {
      refuse("the exaggeration " + real_text(factor) + " is not positive, or leaves the dataset no finite size");
    }
  }
}

void check_cuts(const View& view) {
  if (view.crop && view.crop->empty()) refuse("the crop box " + to_string(*view.crop) + " is empty or reversed");
  if (!view.plane) return;
  if (view.slice) refuse("the view has both an axis slice and a plane; give one");
  const auto& [point, normal] = *view.plane;
  if (!std::ranges::all_of(point, usable) || !std::ranges::all_of(normal, usable) || length(normal) == 0) {
    refuse("the plane's point and normal must be finite, and the normal must not be zero");
  }
}

void check_values(const Field& field, const View& view) {
  if (!(view.tolerance >= 0 && std::isfinite(view.tolerance))) {
    refuse("the tolerance is " + real_text(view.tolerance) + "; it must be finite, and 0 or more");
  }
  check_component(field, view.component);
  if (view.visible_values && (std::isnan(view.visible_values->min) || std::isnan(view.visible_values->max))) {
    refuse("the range of visible values has a NaN at one end; give two numbers");
  }
}

}  // namespace

void check_shape(const Description& description, const std::optional<AxisSlice>& slice) {
  const Box& box = description.box;
  if (box.empty()) refuse("the dataset's box " + to_string(box) + " holds no sample to show");
  if (!slice) return;
  const int axis = slice->axis;
  if (axis < 0 || axis > 2) refuse("there is no axis " + std::to_string(axis) + "; choose 0 (x), 1 (y) or 2 (z)");
  if (slice->index < box.lo[axis] || slice->index >= box.hi[axis]) {
    refuse(std::string("the slice ") + "xyz"[axis] + " = " + std::to_string(slice->index) +
           " lies outside the data; choose one from " + std::to_string(box.lo[axis]) + " to " +
           std::to_string(box.hi[axis] - 1));
  }
}

void check_view(const Description& description, const View& view) {
  const Field field = resolve_field(description, view.field);
  description.step(view.step);
  check_shape(description, view.slice);
  check_exaggeration(description, view);
  check_cuts(view);
  check_values(field, view);
  check_picture(view);
  check_camera(view.camera);
}

}  // namespace idx
