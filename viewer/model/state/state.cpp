#include "model/state/state.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "command/arguments.hpp"
#include "idx/error.hpp"
#include "model/state/camera.hpp"
#include "model/state/world.hpp"

namespace idx::viewer {
namespace {

/// How many samples fill the height of a picture after `fly_to`.
constexpr double samples_in_view = 48;

bool looks_like_an_image(const Description& description, const Quantity& quantity) {
  const auto field = std::ranges::find(description.fields, quantity.field, &Field::name);
  return field != description.fields.end() && quantity.component == value_or_magnitude &&
         field->type == ScalarType::uint8 && (field->components == 3 || field->components == 4);
}

/// An ocean in degrees and metres would be a needle, and an atmosphere a film. Where the flat or tall cells are to
/// blame, the last axis is drawn about half as long as the others.
Vector3 usual_exaggeration(const Description& description) {
  constexpr double sliver = 10;
  constexpr double lopsided_cell = 4;
  const Index3 counts = description.box.size();
  const Vector3 size = bounds_of(description).size();
  const int upright = counts[2] > 1 ? 2 : 1;
  const int across = upright == 2 && counts[1] > 1 && (counts[0] == 1 || size[1] < size[0]) ? 1 : 0;
  Vector3 factors{1, 1, 1};
  if (counts[upright] == 1 || counts[across] == 1) return factors;
  const double shape = size[upright] / size[across];
  const double cell = shape * static_cast<double>(counts[across]) / static_cast<double>(counts[upright]);
  if ((shape > sliver && cell > lopsided_cell) || (shape < 1 / sliver && cell < 1 / lopsided_cell)) {
    const double decade = std::pow(10, std::floor(std::log10(0.5 / shape)));
    factors[upright] = std::round(0.5 / shape / decade) * decade;
  }
  return factors;
}

State with_defaults(State state, const Description& description) {
  if (state.step == unstated) state.step = description.steps.back().number;
  if (state.slices[0] == unstated) {
    const Box& box = description.box;
    for (int axis = 0; axis < 3; ++axis) state.slices[axis] = box.lo[axis] + box.size()[axis] / 2;
    if (const std::optional<int> flat = flat_axis(description)) state.slice_pane = static_cast<Pane>(*flat);
  }
  if (state.oblique.normal == Vector3{}) {
    state.oblique = {scaled(bounds_of(description).centre(), state.exaggeration),
                     scaled({0, -1, 1}, World(description.geometry).senses())};
  }
  return state;
}

void grant_colours(State& state, const Description& description, const Wishes& wishes) {
  Quantity quantity = state.colours().quantity;
  if (!wishes.field.empty() && wishes.field != quantity.field) quantity = {wishes.field};
  if (quantity.field.empty()) quantity.field = description.fields.front().name;
  quantity.component = wishes.component.value_or(quantity.component);
  choose_quantity(state, description, quantity);

  Colouring& colouring = state.colours().colouring;
  colouring.map = wishes.colour_map.value_or(colouring.map);
  colouring.scale = wishes.scale.value_or(colouring.scale);
  colouring.range = wishes.range.value_or(colouring.range);
  if (wishes.fixed_range) {
    colouring.range = RangeMode::fixed;
    colouring.fixed = *wishes.fixed_range;
  }
}

Camera centred_on(Camera camera, const Vector3& position, double height) {
  const double scale = std::min(1.0, height / picture_height(camera));
  camera.position = position + (camera.parallel ? 1 : scale) * (camera.position - camera.focal_point);
  camera.focal_point = position;
  camera.parallel_scale *= scale;
  return camera;
}

}  // namespace

Layer* State::layer(LayerKind kind) {
  const auto found = std::ranges::find(layers, kind, &Layer::kind);
  return found == layers.end() ? nullptr : &*found;
}

const Layer* State::layer(LayerKind kind) const {
  const auto found = std::ranges::find(layers, kind, &Layer::kind);
  return found == layers.end() ? nullptr : &*found;
}

const Layer* State::visible_layer(LayerKind kind) const {
  const Layer* found = layer(kind);
  return found != nullptr && found->visible ? found : nullptr;
}

std::optional<AxisSlice> State::axis_slice(Pane pane) const {
  if (pane > Pane::z) return std::nullopt;
  const auto axis = static_cast<int>(pane);
  return AxisSlice{axis, slices[axis]};
}

std::vector<Pane> State::panes() const {
  if (layout == Layout::linked) return {Pane::x, Pane::y, Pane::z, Pane::volume};
  return {layout == Layout::volume ? Pane::volume : slice_pane};
}

State unstated_state() { return {.step = unstated, .slices = {unstated}, .oblique = {.normal = {}}}; }

State first_state(const Description& description, const SourceAddress& source, const Wishes& wishes) {
  if (description.fields.empty() || description.steps.empty()) {
    throw Error(ErrorCode::not_found, "the dataset has nothing to show yet; open it once a step is written");
  }
  State state = wishes.saved.value_or(unstated_state());
  if (!wishes.saved) state.exaggeration = usual_exaggeration(description);
  if (wishes.exaggeration) exaggerate(state, *wishes.exaggeration);
  state = with_defaults(std::move(state), description);
  state.source = source;
  state.follow = wishes.follow || (state.follow && wishes.step.empty());
  if (!wishes.step.empty()) state.step = command::choose_step(description, wishes.step);
  if (state.follow) state.step = description.steps.back().number;
  grant_colours(state, description, wishes);
  if (wishes.slice) {
    state.slice_pane = static_cast<Pane>(wishes.slice->axis);
    state.slices.at(wishes.slice->axis) = wishes.slice->index;
    if (state.layout == Layout::volume) state.layout = Layout::slice;
  }
  state.layout = wishes.layout.value_or(state.layout);
  state.transfer = wishes.transfer.value_or(state.transfer);
  if (wishes.point) state.point = wishes.point;
  if (wishes.line) {
    const auto drawn = [&](const Vector3& point) {
      return scaled(World(description.geometry).drawn_point(point), state.exaggeration);
    };
    state.line = {drawn(wishes.line->from), drawn(wishes.line->to)};
  }
  check_state(description, state);
  return state;
}

void choose_quantity(State& state, const Description& description, const Quantity& quantity) {
  check_quantity(description, quantity);
  Layer& layer = state.colours();
  if (layer.quantity == quantity) return;
  // A state file that names no field means the first, and keeps its other settings.
  if (!layer.quantity.field.empty()) {
    layer.opacity.clear();
    layer.colouring.linear_width = 0;
    if (layer.colouring.range == RangeMode::fixed) layer.colouring.range = RangeMode::step;
  }
  layer.quantity = quantity;
  layer.rgb = looks_like_an_image(description, quantity);
}

Layer& ensure_layer(State& state, LayerKind kind) {
  if (Layer* layer = state.layer(kind)) return *layer;
  return state.layers.emplace_back(Layer{.kind = kind, .quantity = state.colours().quantity});
}

void fly_to(State& state, const Description& description, std::int64_t step, const Index3& sample) {
  const Vector3 position = position_of(description, sample);
  state.step = step;
  state.follow = false;
  state.point = state.slices = sample;
  state.oblique.point = position;
  if (state.crop && !state.crop->contains(sample)) state.crop.reset();

  const Vector3 cell = cell_bounds(description, {sample, {sample[0] + 1, sample[1] + 1, sample[2] + 1}}).size();
  const std::optional<int> flat = flat_axis(description);
  for (int number = 0; number < static_cast<int>(pane_count); ++number) {
    if (flat && number != *flat) continue;
    double widest = 0;
    for (int axis = 0; axis < 3; ++axis) widest = std::max(widest, axis == number ? 0 : cell[axis]);
    const auto pane = static_cast<Pane>(number);
    state.camera(pane) = centred_on(camera_of(description, state, pane, {}), position, samples_in_view * widest);
  }
}

void exaggerate(State& state, const Vector3& factors) {
  if (factors == state.exaggeration) return;
  const Vector3 change = unscaled(factors, std::exchange(state.exaggeration, factors));
  state.oblique = {scaled(state.oblique.point, change), unscaled(state.oblique.normal, change)};
  if (state.line) state.line = {scaled(state.line->from, change), scaled(state.line->to, change)};
  state.cameras = {};
}

std::optional<Line> physical_line(const State& state) {
  if (!state.line) return std::nullopt;
  return Line{unscaled(state.line->from, state.exaggeration), unscaled(state.line->to, state.exaggeration)};
}

std::optional<int> flat_axis(const Description& description) {
  for (const int axis : {2, 1, 0}) {
    if (description.box.size()[axis] == 1) return axis;
  }
  return std::nullopt;
}

}  // namespace idx::viewer
