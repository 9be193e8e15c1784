#include "scene/legend.hpp"

#include <algorithm>
#include <cmath>

#include "model/wording.hpp"
#include "scene/sketch.hpp"

namespace idx::viewer {
namespace {

// Lengths are in units of which a window has at least this many, so that the legend grows with the picture.
constexpr Point units_in_window{800, 640};
constexpr double title_height = 40;
constexpr double legend_width = 124;
constexpr double margin = 12;
constexpr double bar_width = 18;
constexpr double row_height = 20;
constexpr double axis_length = 28;

constexpr int bar_shades = 256;
constexpr std::array<Colour, 3> axis_colours{{{240, 110, 100}, {130, 205, 120}, {110, 160, 245}}};

/// The pixels in a unit. In small windows the legend takes a larger share, to stay legible.
double unit_in(const Viewport& window) {
  const double fitting = std::min(window.width / units_in_window[0], window.height / units_in_window[1]);
  return std::max(fitting, std::min(0.75, 1.6 * fitting));
}

/// A few round values inside the range, away from its ends, which have their own labels.
std::vector<double> tick_values(const ValueScale& scale) {
  const double rough = scale.range.max / 6 - scale.range.min / 6;
  if (!std::isnormal(rough)) return {};
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough > 5 * power ? 10 : (rough > 2 * power ? 5 : 2));
  std::vector<double> values;
  for (int i = 0; i <= 6; ++i) {
    const double value = (std::ceil(scale.range.min / step) + i) * step;
    if (std::abs(scale.fraction(value) - 0.5) < 0.47) values.push_back(value);
  }
  return values;
}

class Legend {
 public:
  Legend(Sketch& sketch, const Viewport& window)
      : sketch_(sketch),
        unit_(unit_in(window)),
        left_(data_viewport(window).width + std::round(margin * unit_)),
        right_(window.width - margin / 2 * unit_),
        top_(data_viewport(window).height) {}

  void draw_title(const Picture& picture) {
    const Layer& layer = picture.request.layer;
    const double y = top_ + title_height / 2 * unit_;
    const double x = margin * unit_;
    const std::string field = field_text(picture.description->field(layer.field), layer.component);
    const double used = sketch_.text(field, {x, y}, {.size = 18 * unit_, .bold = true}, right_ / 2) + 2.5 * x;
    sketch_.text(caption_text(picture), {used, y}, {.size = 14 * unit_, .colour = colours::faint_text}, right_ - used);
  }

  void draw_scale(const ValueScale& scale, const ColourMap& colours) {
    if (scale.range.empty()) return row("no finite values", colours::text);
    if (scale.estimated) row("estimated range", colours::faint_text);
    if (!scale.varies()) return key(colours.at_fraction(0.5), value_text(scale, scale.range.min));
    row("max " + value_text(scale, scale.range.max), colours::text);
    const double height = std::round(0.5 * top_);
    const double bottom = std::round(top_ - 2 * unit_) - height;
    const double edge = left_ + std::round(bar_width * unit_);
    for (int i = 0; i < bar_shades; ++i) {
      sketch_.rectangle({left_, bottom + height * i / bar_shades}, {edge, bottom + height * (i + 1) / bar_shades},
                        colours.at_fraction((i + 0.5) / bar_shades));
    }
    for (const double value : tick_values(scale)) {
      const double y = std::round(bottom + height * scale.fraction(value));
      sketch_.rectangle({edge, y}, {edge + 4 * unit_, y + std::max(1.0, std::floor(unit_))}, colours::faint_text);
      const double x = edge + 8 * unit_;
      sketch_.text(value_text(scale, value), {x, y}, {.size = 12 * unit_, .colour = colours::faint_text}, right_ - x);
    }
    top_ = bottom - 2 * unit_;
    row("min " + value_text(scale, scale.range.min), colours::text);
  }

  void draw_keys(const Picture& picture) {
    top_ -= row_height / 2 * unit_;
    const auto has_gap = [&](BrickState state) {
      return std::ranges::find(picture.gaps, state, &Gap::state) != picture.gaps.end();
    };
    const bool slice = picture.request.layer.mode == Mode::slice;
    if (picture.values.has_nans && slice) key(colours::nan, "NaN");
    if (picture.values.has_nans && !slice) row("NaNs are clear", colours::text);
    if (!slice && has_gap(BrickState::coarser)) row("partly never written", colours::text);
    if (has_gap(BrickState::never_written) || (slice && has_gap(BrickState::coarser))) {
      key(colours::never_written, "never written");
    }
    if (has_gap(BrickState::damaged)) key(colours::damaged, "damaged");
  }

  void draw_axes(const Camera& camera) {
    const CameraAxes axes = axes_of(camera);
    const Point centre{(left_ + right_) / 2 - margin / 2 * unit_, 2 * axis_length * unit_};
    for (int axis = 0; axis < 3; ++axis) {
      const Point direction{axes.right[axis], axes.up[axis]};
      const double shown = std::hypot(direction[0], direction[1]);
      if (shown < 0.05) continue;
      const auto tip = [&](double beyond) {
        const double reach = (axis_length + beyond / shown) * unit_;
        return Point{centre[0] + reach * direction[0], centre[1] + reach * direction[1]};
      };
      sketch_.line(centre, tip(0), 2 * unit_, axis_colours[axis]);
      sketch_.text(std::string(1, "xyz"[axis]), tip(10),
                   {.size = 13 * unit_, .colour = axis_colours[axis], .align = Align::centre, .bold = true}, right_);
    }
  }

 private:
  void row(const std::string& text, const Colour& colour, double indent = 0) {
    const double x = left_ + indent * unit_;
    sketch_.text(text, {x, top_ - row_height / 2 * unit_}, {.size = 13 * unit_, .colour = colour}, right_ - x);
    top_ -= row_height * unit_;
  }

  void key(const Colour& colour, const std::string& text) {
    sketch_.rectangle({left_, top_ - (row_height - 3) * unit_}, {left_ + bar_width * unit_, top_ - 3 * unit_}, colour);
    row(text, colours::text, bar_width + 6);
  }

  Sketch& sketch_;
  double unit_;
  double left_;
  double right_;
  double top_;  ///< Of the room that is still free in the column.
};

}  // namespace

Viewport data_viewport(const Viewport& window) {
  const double unit = unit_in(window);
  return {std::max(1, window.width - static_cast<int>(legend_width * unit)),
          std::max(1, window.height - static_cast<int>(title_height * unit))};
}

void draw_legend(Sketch& sketch, const Viewport& window, const Picture& picture, const ColourMap& colours,
                 const Camera& camera) {
  Legend legend(sketch, window);
  legend.draw_title(picture);
  legend.draw_scale(picture.values.scale, colours);
  legend.draw_keys(picture);
  legend.draw_axes(camera);
}

}  // namespace idx::viewer
