#include "model/bricks/needs.hpp"

#include <algorithm>
#include <cmath>

#include "model/pictures/layout.hpp"

namespace idx::viewer {
namespace {

constexpr int shades = 256;
/// A plan holds each leaf's ancestors too, and neighbours share their boundary samples.
constexpr double samples_per_texel = 1.3;

struct Wanted {
  Role role;
  Quantity quantity;
  const Layer* layer;
};

std::vector<Wanted> wanted_by(const Request& request) {
  const State& state = request.state;
  std::vector<Wanted> wanted;
  if (request.pane != Pane::volume || state.colours().visible) {
    wanted.push_back({Role::colours, state.colours().quantity, &state.colours()});
  }
  if (request.pane != Pane::volume) {
    if (const Layer* layer = state.visible_layer(LayerKind::contours)) {
      wanted.push_back({Role::contours, layer->quantity, layer});
    }
  } else if (const Layer* layer = state.visible_layer(LayerKind::isosurface)) {
    wanted.push_back({Role::surface, layer->quantity, layer});
    if (layer->coloured_by) wanted.push_back({Role::surface_colours, *layer->coloured_by, layer});
  }
  return wanted;
}

/// Bytes and floats from 0 to 1 are colours as they are. Other data spans its own range.
ValueScale rgb_scale(const Input& input, const Colouring& colouring) {
  const Range& range = input.values.component_range;
  if (colouring.range == RangeMode::fixed) return ValueScale(colouring.fixed);
  if (input.field.type == ScalarType::uint8) return ValueScale({0, 255});
  return ValueScale(range.min >= 0 && range.max <= 1 ? Range{0, 1} : range);
}

std::optional<Range> values_that_show(const Picture& picture, const Input& input) {
  const State& state = picture.request.state;
  if (input.role == Role::surface) {
    Range range;
    for (const double level : levels_for(*state.layer(LayerKind::isosurface), input.values))
      range.include({level, level});
    return range;
  }
  if (input.role != Role::colours || state.colours().blend == Blend::maximum) return std::nullopt;
  return visible_values(opacity_for(state.colours(), input.scale, input.values), input.scale);
}

}  // namespace

const Input* Picture::input(Role role) const {
  const auto found = std::ranges::find(inputs, role, &Input::role);
  return found == inputs.end() ? nullptr : &*found;
}

std::vector<Quantity> inputs_of(const Request& request) {
  std::vector<Quantity> quantities;
  for (const Wanted& wanted : wanted_by(request)) quantities.push_back(wanted.quantity);
  return quantities;
}

Picture begin_picture(std::shared_ptr<const Description> description, const Request& request,
                      const std::vector<StepValues>& values, const std::vector<std::optional<Range>>& all_steps) {
  Picture picture{.description = std::move(description), .request = request};
  picture.camera = camera_of(*picture.description, request.state, request.pane, request.viewport);
  for (const auto& [role, quantity, layer] : wanted_by(request)) {
    const std::size_t i = picture.inputs.size();
    Input input{.role = role,
                .quantity = quantity,
                .field = resolve_field(*picture.description, quantity.field),
                .values = values.at(i)};
    input.rgb = role == Role::colours && request.pane != Pane::volume && layer->rgb && input.field.components >= 3;
    input.scale = input.rgb
                      ? rgb_scale(input, layer->colouring)
                      : scale_for(layer->colouring, input.values, i < all_steps.size() ? all_steps[i] : std::nullopt);
    picture.inputs.push_back(std::move(input));
  }
  return picture;
}

std::vector<View> views_of(const Picture& picture, std::uint64_t gpu_bytes) {
  const auto& [state, pane, viewport] = picture.request;
  const SolidBudget budget = solid_budget(picture, gpu_bytes);
  std::vector<View> views;
  for (const Input& input : picture.inputs) {
    View view{.field = input.quantity.field,
              .step = state.step,
              .camera = picture.camera,
              .width = viewport.width,
              .height = viewport.height,
              .slice = state.axis_slice(pane),
              .component = input.quantity.component,
              .exaggeration = state.exaggeration};
    if (pane == Pane::oblique) view.plane = state.oblique;
    if (pane == Pane::volume) {
      const std::int64_t texels =
          input.role == Role::colours ? budget.texture_bytes / std::int64_t{sizeof(Texel)} : budget.surface_texels;
      view.byte_budget = static_cast<std::uint64_t>(samples_per_texel * texels * input.field.sample_bytes());
      view.visible_values = values_that_show(picture, input);
      if (state.crop) view.crop = cropped_box(*picture.description, state);
    }
    views.push_back(std::move(view));
  }
  return views;
}

double display_tolerance(const Picture& picture, std::size_t input) {
  const Input& shown = picture.inputs.at(input);
  const ValueScale& scale = shown.scale;
  // Where a field is flat, the smallest error moves a contour or a surface far.
  if (shown.role == Role::contours || shown.role == Role::surface || !scale.varies()) return 0;
  if (scale.kind() == Scale::log) return 0;
  // A shade spans the fewest values where they are nearest to zero. Half of it leaves room for rounding.
  const double at = scale.fraction(0);
  const double shade = 0.5 / shades;
  const double span = std::abs(scale.value(at < 0.5 ? at + shade : at - shade) - scale.value(at));
  // The errors of a vector's components add up in its magnitude, and lighting shows the errors of gradients.
  const bool lit = picture.request.pane == Pane::volume && picture.request.state.colours().lighting;
  return span / std::sqrt(shown.field.components) / (lit ? 8 : 1);
}

}  // namespace idx::viewer
