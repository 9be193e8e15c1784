#include "scene/legend.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/state/space.hpp"
#include "model/state/world.hpp"
#include "model/wording.hpp"
#include "scene/look.hpp"

namespace idx::viewer {
namespace {

// In the page's units.
constexpr double margin = 12;
constexpr double bar_width = 18;
constexpr double longest_bar = 380;
constexpr double row_height = 19;

constexpr int bar_shades = 512;
constexpr TextStyle note_style{.size = 11, .faint = true};

std::string name_of(const Input& input) {
  if (!input.rgb) return field_text(input.field, input.quantity.component);
  return field_text({.name = input.field.name, .units = input.field.units}, value_or_magnitude);
}

/// Rounded up, so that it stays a bound.
std::string bound_text(double error) {
  if (std::isinf(error)) return "no bound is known";
  const double digit = std::pow(10.0, std::floor(std::log10(error)) - 1);
  return "error\u00a0≤\u00a0" + rounded_text(std::isnormal(digit) ? std::ceil(error / digit - 1e-9) * digit : error, 2);
}

std::string levels_text(const std::vector<double>& levels, const Range& range) {
  if (levels.empty()) return "none";
  const auto text = [&](double level) { return value_text(range, level); };
  if (levels.size() > 3)
    return std::to_string(levels.size()) + " from " + text(levels.front()) + " to " + text(levels.back());
  std::string list;
  for (const double level : levels) list += (list.empty() ? "at " : ", ") + text(level);
  return list;
}

class Legend {
 public:
  Legend(Pen& pen, const Showing& showing)
      : pen_(pen),
        showing_(showing),
        unit_(pen.unit()),
        left_(showing.page.legend.x + std::round(margin * unit_)),
        right_(showing.page.size.width - margin / 2 * unit_),
        top_(showing.page.legend.y),
        status_(status_of(showing.pictures)) {}

  void draw() {
    draw_title();
    const Picture* colours = picture_with(Role::colours);
    const Picture* surface_colours = picture_with(Role::surface_colours);
    const double share = colours != nullptr && surface_colours != nullptr ? 0.22 : 0.55;
    const double bar_height = std::round(std::min(longest_bar * unit_, share * showing_.page.legend.height));
    if (colours != nullptr) draw_scale(*colours, Role::colours, bar_height);
    if (const Picture* picture = picture_with(Role::contours)) draw_levels(*picture, Role::contours, "Contours");
    if (const Picture* picture = picture_with(Role::surface)) draw_levels(*picture, Role::surface, "Surface");
    if (surface_colours != nullptr) {
      note("coloured by " + name_of(*surface_colours->input(Role::surface_colours)));
      draw_scale(*surface_colours, Role::surface_colours, colours != nullptr ? bar_height : 0.8 * bar_height);
    }
    draw_frame(World(showing_.pictures.begin()->second->description->geometry));
    draw_missing();
    draw_resolution();
  }

 private:
  /// A slice's, if there is one.
  const Picture* picture_with(Role role) const {
    for (const auto& [pane, picture] : showing_.pictures) {
      if (picture->input(role) != nullptr) return picture.get();
    }
    return nullptr;
  }

  void draw_frame(const World& world) {
    if (world.turned()) note("drawn along the grid's own axes, which are not the world's");
    std::string axes;
    std::string factors;
    std::set<std::string> different;
    for (int axis = 0; axis < 3; ++axis) {
      const auto is_across = [&](const auto& shown) { return shown.first == static_cast<Pane>(axis); };
      if (std::ranges::all_of(showing_.pictures, is_across)) continue;
      const std::string factor = rounded_text(1 / length(world.point(along(axis)) - world.point({})), 3);
      axes += (axes.empty() ? "" : ", ") + std::string(1, "xyz"[axis]);
      factors += (factors.empty() ? "" : " : ") + factor;
      different.insert(factor);
    }
    if (different.size() > 1) note("not to scale: " + axes + " drawn " + factors);
  }

  void draw_title() {
    const Picture& picture = *showing_.pictures.begin()->second;
    const std::int64_t step = picture.request.state.step;
    const auto entry = std::ranges::find(picture.description->steps, step, &StepEntry::number);
    std::string caption = "step " + step_text(entry == picture.description->steps.end() ? StepEntry{step} : *entry,
                                              picture.description->steps);
    const std::string plane = showing_.page.panes.size() == 1 ? plane_text(picture) : "";
    if (!plane.empty()) caption += "  ·  " + plane;
    const double y = 0.68 * showing_.page.title.height;
    double x = margin * unit_;
    TextStyle caption_style{.size = 13, .faint = true, .anchor = {0, 1}};
    if (!picture.inputs.empty()) {
      const double room = std::max(0.4 * right_, right_ - 3 * x - pen_.size_of(caption, caption_style).width());
      x += pen_.text(name_of(picture.inputs.front()), {x, y},
                     {.size = 17, .bold = true, .anchor = {0, 1}, .room = room}) +
           1.5 * x;
    }
    caption_style.room = right_ - x;
    pen_.text(caption, {x, y}, caption_style);
  }

  void draw_scale(const Picture& picture, Role role, double height) {
    const Input& input = *picture.input(role);
    const Range& exact = input.rgb ? input.values.component_range : input.values.range;
    const ValueScale& scale = input.scale;
    const ColourMap colours = colour_map_for(picture, showing_.state, role);
    if (exact.min < exact.max) row("max " + value_text(exact, exact.max));
    if (!input.rgb && scale.varies()) draw_bar(scale, colours, height, scale.range() != exact);
    if (exact.min < exact.max) row("min " + value_text(exact, exact.min));
    if (exact.min == exact.max) {
      const std::string text = "all " + value_text(exact, exact.min);
      if (input.rgb || scale.range().empty()) {
        row(text);
      } else {
        key(colours.at(scale.fraction(exact.min)), text);
      }
    }
    if (exact.empty()) row("no finite values");
    top_ += 3 * unit_;
    draw_scale_notes(picture, input);
    if (input.values.has_nans) mark(texel::nan, "NaN");
    if (scale.kind() == Scale::log && exact.min <= 0) mark(texel::not_positive, "zero or less");
    top_ += 6 * unit_;
  }

  void draw_scale_notes(const Picture& picture, const Input& input) {
    const Layer& layer =
        *picture.request.state.layer(input.role == Role::colours ? LayerKind::colours : LayerKind::isosurface);
    const ValueScale& scale = input.scale;
    if (input.values.estimated) note("range estimated from a coarse level");
    if (input.rgb) {
      note("red, green and blue from " + rounded_text(scale.range().min) + " to " + rounded_text(scale.range().max));
    } else {
      if (layer.colouring.range == RangeMode::all_steps) note("colours span all steps");
      if (layer.colouring.range == RangeMode::fixed) note("colours span a fixed range");
      if (scale.kind() == Scale::log) note("logarithmic");
      if (scale.kind() == Scale::symmetric_log)
        note("symmetric log, linear within ±" + rounded_text(scale.linear_width(), 3));
    }
    if (input.role == Role::colours && showing_.pictures.contains(Pane::volume) && layer.visible &&
        layer.blend == Blend::maximum) {
      note("maximum along each ray");
    }
    draw_errors(input.role);
  }

  void draw_errors(Role role) {
    double stored = 0;
    double sent = 0;
    for (const auto& [pane, picture] : showing_.pictures) {
      if (const Input* input = picture->input(role)) {
        stored = std::max(stored, input->values.error);
        sent = std::max(sent, input->transfer_error);
      }
    }
    if (stored > 0) note("stored lossy: " + bound_text(stored));
    if (sent > 0) note("sent lossy: " + bound_text(sent));
  }

  /// The exact range labels the bar's ends, unless they lie elsewhere and so need `end_labels`.
  void draw_bar(const ValueScale& scale, const ColourMap& colours, double height, bool end_labels) {
    const double gap = (end_labels ? 9 : 4) * unit_;
    const QRectF bar(left_, std::round(top_ + gap), std::round(bar_width * unit_), std::round(height));
    QImage shades(1, bar_shades, QImage::Format_RGB32);
    for (int i = 0; i < bar_shades; ++i) shades.setPixelColor(0, i, colour_of(colours.at(1 - (i + 0.5) / bar_shades)));
    pen_.painter().drawImage(bar, shades);
    pen_.frame(bar, colour_of(pen_.theme().lines));
    const Range& range = scale.range();
    std::vector<Tick> ticks = ticks_of(scale, std::clamp(static_cast<int>(height / unit_ / 30), 3, 9));
    if (end_labels) {
      std::erase_if(ticks, [&](const Tick& tick) {
        return (0.5 - std::abs(scale.fraction(tick.value) - 0.5)) * height < 14 * unit_;
      });
      for (const double end : {range.min, range.max}) ticks.push_back({end, value_text(range, end)});
    }
    for (const Tick& tick : ticks) {
      const QPointF at(bar.right(), bar.bottom() - height * scale.fraction(tick.value));
      pen_.line({at, at + QPointF(4 * unit_, 0)}, colour_of(pen_.theme().lines));
      const double x = at.x() + 8 * unit_;
      pen_.text(typeset(tick.label), {x, at.y()}, {.size = 11.5, .faint = true, .room = right_ - x});
    }
    top_ = bar.bottom() + gap;
  }

  void draw_levels(const Picture& picture, Role role, const std::string& heading) {
    const Input& input = *picture.input(role);
    const Layer& layer =
        *picture.request.state.layer(role == Role::contours ? LayerKind::contours : LayerKind::isosurface);
    if (role == Role::surface && !layer.coloured_by) {
      key(colours::surface, heading);
    } else {
      row(heading);
    }
    note(name_of(input));
    note(levels_text(levels_for(layer, input.values), input.values.range));
    draw_errors(role);
    if (role == Role::surface && input.values.has_nans && picture.input(Role::colours) == nullptr)
      mark(texel::nan, "NaN");
    if (!layer.coloured_by) top_ += 8 * unit_;
  }

  void draw_missing() {
    if (status_.never_written || status_.coarser) mark(texel::never_written, "never written");
    if (status_.coarser) note("coarser samples stand in");
    if (status_.damaged) mark(texel::damaged, "damaged");
    if (status_.reduced) note("stored at reduced resolution");
    // A figure has no status line to own up to this.
    if (status_.held_by_budget && !showing_.handles) note("shown at strides up to " + std::to_string(status_.stride));
  }

  void draw_resolution() {
    const Picture& picture = *showing_.pictures.begin()->second;
    if (!picture.request.state.show_resolution || picture.inputs.empty()) return;
    std::set<int> dropped;
    for (const Coverage& coverage : picture.inputs.front().values.stored) {
      dropped.insert(std::max(0, picture.description->bits.finest_level() - coverage.level));
    }
    top_ += 4 * unit_;
    note(dropped.empty() ? "the stored resolution is not recorded" : "samples stored");
    for (const int levels : dropped) {
      key(resolution_colour(levels), levels == 0 ? "all" : "1 in " + std::to_string(std::int64_t{1} << levels));
    }
  }

  void row(const std::string& text, double indent = 0) {
    const double x = left_ + indent * unit_;
    pen_.text(text, {x, top_ + row_height / 2 * unit_}, {.size = 12.5, .room = right_ - x});
    top_ += row_height * unit_;
  }

  void note(const std::string& text) {
    top_ += pen_.paragraph(text, {left_, top_, right_ - left_, 3 * 14 * unit_}, note_style) + 2 * unit_;
  }

  QRect swatch() const { return QRectF(left_, top_ + 3.5 * unit_, bar_width * unit_, 12 * unit_).toAlignedRect(); }

  void key(const Colour& colour, const std::string& text) {
    pen_.painter().fillRect(swatch(), colour_of(colour));
    row(text, bar_width + 7);
  }

  void mark(Texel code, const std::string& text) {
    pen_.painter().drawImage(swatch(), swatch_of(code, swatch().size(), pen_.theme(), unit_));
    row(text, bar_width + 7);
  }

  Pen& pen_;
  const Showing& showing_;
  double unit_;
  double left_;
  double right_;
  double top_;  ///< Of the room that is still free in the column.
  Status status_;
};

}  // namespace

void draw_legend(Pen& pen, const Showing& showing) { Legend(pen, showing).draw(); }

}  // namespace idx::viewer
