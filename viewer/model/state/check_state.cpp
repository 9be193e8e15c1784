#include <algorithm>
#include <cmath>

#include "command/output.hpp"
#include "idx/error.hpp"
#include "model/state/colour_map.hpp"
#include "model/state/space.hpp"
#include "model/state/state.hpp"

namespace idx::viewer {
namespace {

constexpr int most_contours = 256;

void require(bool condition, const std::string& complaint) {
  if (!condition) throw Error(ErrorCode::invalid_argument, complaint);
}

bool is_finite(double value) { return std::isfinite(value); }
bool is_finite(const Vector3& vector) { return std::isfinite(length(vector)); }
bool is_fraction(double value) { return value >= 0 && value <= 1; }

void check_colouring(const Colouring& colouring) {
  const ColourMap known(colouring);
  require(is_finite(colouring.linear_width) && colouring.linear_width >= 0,
          "the linear width of the symmetric log must be finite, and 0 or more");
  const Range& range = colouring.fixed;
  require(is_finite(range.min) && is_finite(range.max), "the ends of the fixed range must be finite");
  if (colouring.range != RangeMode::fixed) return;
  require(range.min <= range.max, "the fixed range runs from " + command::number_text(range.min) + " down to " +
                                      command::number_text(range.max) + "; swap its ends");
}

void check_layer(const Description& description, const Layer& layer) {
  check_quantity(description, layer.quantity);
  if (layer.coloured_by) check_quantity(description, *layer.coloured_by);
  check_colouring(layer.colouring);
  if (layer.rgb) {
    const int components = resolve_field(description, layer.quantity.field).components;
    require(components == 3 || components == 4, "RGB needs a field with 3 or 4 components; turn it off");
  }
  const auto usable = [](const OpacityPoint& point) {
    return is_fraction(point.fraction) && is_fraction(point.opacity);
  };
  require(
      std::ranges::all_of(layer.opacity, usable) && std::ranges::is_sorted(layer.opacity, {}, &OpacityPoint::fraction),
      "the opacity's points must have both numbers from 0 to 1, and come by rising fraction");
  require(std::ranges::all_of(layer.values, [](double value) { return is_finite(value); }),
          "the values of contours and isosurfaces must be finite");
  require(layer.count >= 1 && layer.count <= most_contours && std::ssize(layer.values) <= most_contours,
          "a layer can have 1 to " + std::to_string(most_contours) + " contours");
}

void check_layers(const Description& description, const std::vector<Layer>& layers) {
  require(!layers.empty() && layers.front().kind == LayerKind::colours, "the first layer must be the colours");
  for (const Layer& layer : layers) {
    require(std::ranges::count(layers, layer.kind, &Layer::kind) == 1, "there can be only one layer of each kind");
    if (layer.visible || layer.kind == LayerKind::colours) check_layer(description, layer);
  }
}

void check_camera(const Camera& camera) {
  const Vector3 sight = camera.focal_point - camera.position;
  require(is_finite(sight) && length(cross(normalized(sight), normalized(camera.up))) > 0,
          "a camera must be finite, stand off its focal point, and have an up vector across its line of sight");
  require(
      camera.view_angle > 0 && camera.view_angle < 180 && camera.parallel_scale > 0 && is_finite(camera.parallel_scale),
      "a camera needs a view angle between 0 and 180 degrees, and a positive parallel scale");
}

void check_places(const Description& description, const State& state) {
  const Box& box = description.box;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t index = state.slices[axis];
    require(index >= box.lo[axis] && index < box.hi[axis],
            std::string("the slice ") + "xyz"[axis] + " = " + std::to_string(index) +
                " lies outside the data; choose one from " + std::to_string(box.lo[axis]) + " to " +
                std::to_string(box.hi[axis] - 1));
  }
  const std::string inside = "; choose one inside " + to_string(box);
  if (state.crop) {
    require(!state.crop->empty() && box.contains(*state.crop),
            "the crop box " + to_string(*state.crop) + " is empty or reaches outside the data" + inside);
  }
  if (state.point)
    require(box.contains(*state.point), "the point " + to_string(*state.point) + " lies outside the data" + inside);
  if (state.line) require(is_finite(state.line->to - state.line->from), "the ends of the line must be finite");
  require(is_finite(state.oblique.point) && is_finite(state.oblique.normal) && length(state.oblique.normal) > 0,
          "the oblique plane's point and normal must be finite, and the normal must not be zero");
}

}  // namespace

void check_quantity(const Description& description, const Quantity& quantity) {
  const Field field = resolve_field(description, quantity.field);
  require(quantity.component >= value_or_magnitude && quantity.component < field.components,
          "the field '" + field.name + "' has no component " + std::to_string(quantity.component) +
              "; choose one from 0 to " + std::to_string(field.components - 1));
}

void check_state(const Description& description, const State& state) {
  description.step(state.step);
  check_layers(description, state.layers);
  require(state.slice_pane != Pane::volume, "the slice must be x, y, z or oblique");
  require(!flat_axis(description) || state.layout == Layout::slice,
          "the dataset is 2D, so it has no volume; use --mode slice");
  require(std::ranges::all_of(state.exaggeration, [](double factor) { return factor >= 1e-30 && factor <= 1e30; }),
          "each factor of the exaggeration must be from 1e-30 to 1e30");
  check_places(description, state);
  for (const std::optional<Camera>& camera : state.cameras) {
    if (camera) check_camera(*camera);
  }
  require(state.frames_per_second >= State::least_rate && state.frames_per_second <= State::most_rate,
          "the playback rate must be from " + command::number_text(State::least_rate) + " to " +
              command::number_text(State::most_rate) + " frames per second");
}

}  // namespace idx::viewer
