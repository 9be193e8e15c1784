#pragma once

// The keys and the words of a state file. Saved files depend on them, so they may be added to but never changed.

#include <string_view>

#include "model/state/json_form.hpp"
#include "model/state/state_file.hpp"

namespace idx::viewer::json_form {

using namespace std::string_view_literals;

template <>
struct Form<Scale> {
  static constexpr std::array words{"linear"sv, "log"sv, "symmetric_log"sv};
};

template <>
struct Form<RangeMode> {
  static constexpr std::array words{"step"sv, "all_steps"sv, "fixed"sv};
};

template <>
struct Form<Blend> {
  static constexpr std::array words{"composite"sv, "maximum"sv};
};

template <>
struct Form<LayerKind> {
  static constexpr std::array words{"colours"sv, "contours"sv, "isosurface"sv};
};

template <>
struct Form<Layout> {
  static constexpr std::array words{"slice"sv, "volume"sv, "linked"sv};
};

template <>
struct Form<Pane> {
  static constexpr std::array words{"x"sv, "y"sv, "z"sv, "oblique"sv, "volume"sv};
};

template <>
struct Form<Interpolation> {
  static constexpr std::array words{"nearest"sv, "linear"sv};
};

template <>
struct Form<Transfer> {
  static constexpr std::array words{"exact"sv, "display"sv};
};

template <>
struct Form<Background> {
  static constexpr std::array words{"automatic"sv, "light"sv, "dark"sv};
};

template <>
struct Form<Range> {
  static void members(const auto& visit, Range& range) {
    visit("min", range.min);
    visit("max", range.max);
  }
};

template <>
struct Form<Box> {
  static void members(const auto& visit, Box& box) {
    visit("lo", box.lo);
    visit("hi", box.hi);
  }
};

template <>
struct Form<Plane> {
  static void members(const auto& visit, Plane& plane) {
    visit("point", plane.point);
    visit("normal", plane.normal);
  }
};

template <>
struct Form<Line> {
  static void members(const auto& visit, Line& line) {
    visit("from", line.from);
    visit("to", line.to);
  }
};

template <>
struct Form<Viewport> {
  static void members(const auto& visit, Viewport& size) {
    visit("width", size.width);
    visit("height", size.height);
  }
};

template <>
struct Form<Camera> {
  static void members(const auto& visit, Camera& camera) {
    visit("position", camera.position);
    visit("focal_point", camera.focal_point);
    visit("up", camera.up);
    visit("parallel", camera.parallel);
    visit("view_angle", camera.view_angle);
    visit("parallel_scale", camera.parallel_scale);
  }
};

template <>
struct Form<Quantity> {
  static void members(const auto& visit, Quantity& quantity) {
    visit("field", quantity.field);
    std::optional<int> component;  // Null for the value or the magnitude.
    if (quantity.component != value_or_magnitude) component = quantity.component;
    visit("component", component);
    quantity.component = component.value_or(value_or_magnitude);
  }
};

template <>
struct Form<OpacityPoint> {
  static void members(const auto& visit, OpacityPoint& point) {
    visit("fraction", point.fraction);
    visit("opacity", point.opacity);
  }
};

template <>
struct Form<Layer> {
  static void members(const auto& visit, Layer& layer) {
    visit("kind", layer.kind);
    visit("visible", layer.visible);
    Form<Quantity>::members(visit, layer.quantity);
    visit("colour_map", layer.colouring.map);
    visit("reversed", layer.colouring.reversed);
    visit("scale", layer.colouring.scale);
    visit("linear_width", layer.colouring.linear_width);
    visit("range", layer.colouring.range);
    visit("fixed_range", layer.colouring.fixed);
    visit("rgb", layer.rgb);
    visit("opacity", layer.opacity);
    visit("blend", layer.blend);
    visit("lighting", layer.lighting);
    visit("values", layer.values);
    visit("count", layer.count);
    visit("coloured_by", layer.coloured_by);
  }
};

/// State::cameras, by the names of the panes.
struct Cameras {
  decltype(State::cameras) of_pane;
};

template <>
struct Form<Cameras> {
  static void members(const auto& visit, Cameras& cameras) {
    for (std::size_t pane = 0; pane < pane_count; ++pane)
      visit(std::string(Form<Pane>::words[pane]), cameras.of_pane[pane]);
  }
};

/// All that a state file holds.
struct Document {
  int version = 0;
  std::string saved_in{};  ///< The folder from which relative paths led to the data when the file was saved.
  SavedState saved{};
  Cameras cameras{};
};

template <>
struct Form<SourceAddress> {
  static void members(const auto& visit, SourceAddress& source) {
    visit("dataset", source.dataset);
    visit("connection_file", source.connection_file);
    visit("ssh", source.ssh);
  }
};

template <>
struct Form<Document> {
  static void members(const auto& visit, Document& document) {
    State& state = document.saved.state;
    visit("idx_viewer_state", document.version);
    visit("source", state.source);
    visit("saved_in", document.saved_in);
    visit("size", document.saved.size);
    visit("step", state.step);
    visit("layers", state.layers);
    visit("layout", state.layout);
    visit("slice_pane", state.slice_pane);
    visit("slices", state.slices);
    visit("oblique", state.oblique);
    visit("cameras", document.cameras);
    visit("crop", state.crop);
    visit("interpolation", state.interpolation);
    visit("show_resolution", state.show_resolution);
    visit("show_axes", state.show_axes);
    visit("slices_in_volume", state.slices_in_volume);
    visit("background", state.background);
    visit("exaggeration", state.exaggeration);
    visit("point", state.point);
    visit("line", state.line);
    visit("transfer", state.transfer);
    visit("frames_per_second", state.frames_per_second);
    visit("follow", state.follow);
  }
};

}  // namespace idx::viewer::json_form
