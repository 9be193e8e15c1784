#include "scene/axes.hpp"

#include <algorithm>
#include <cmath>

#include "model/state/world.hpp"
#include "model/wording.hpp"

namespace idx::viewer {
namespace {

// In the page's units.
constexpr double tick_length = 4;
constexpr double label_gap = 4;
constexpr double label_room = 48;
constexpr double arm_length = 22;

constexpr std::size_t longest_label = 7;
/// On a shorter ruler, two labels would be printed over each other.
constexpr double least_places_for_two = 0.6;
constexpr TextStyle label_style{.size = 11.5, .faint = true};
constexpr TextStyle name_style{.size = 13, .anchor = {0.5, 0.5}};

struct Ruler {
  std::string name;
  std::vector<Tick> ticks;
};

/// Where the labels would differ only in their last digits, they count from an offset that the name gives.
Ruler ruler_of(const std::string& name, const Range& range, double places) {
  int most = static_cast<int>(std::clamp(places, 2.0, 9.0));
  // No scale can be read from one tick.
  while (most < 5 && ticks_of(ValueScale(range), most).size() < 2) ++most;
  Ruler ruler{name, ticks_of(ValueScale(range), most)};
  const bool far_from_zero = std::min(std::abs(range.min), std::abs(range.max)) > 10 * (range.max - range.min);
  if (far_from_zero && !ruler.ticks.empty() && ruler.ticks.back().label.size() > longest_label) {
    const Tick offset = ruler.ticks.front();
    ruler.name += (offset.value < 0 ? " + " : " − ") + typeset(rounded_text(std::abs(offset.value), 15));
    ruler.ticks = ticks_of(ValueScale({range.min - offset.value, range.max - offset.value}), most);
    for (Tick& tick : ruler.ticks) tick.value += offset.value;
  }
  if (places < least_places_for_two && !ruler.ticks.empty()) ruler.ticks.resize(1);
  for (Tick& tick : ruler.ticks) tick.label = typeset(tick.label);
  return ruler;
}

/// Draws a tick and its label outwards from `at`, and gives how far they reach. `outward` is a unit vector.
double draw_tick(Pen& pen, const QPointF& at, const QPointF& outward, const std::string& label, double room) {
  pen.line({at, at + tick_length * pen.unit() * outward}, colour_of(pen.theme().lines));
  TextStyle style = label_style;
  style.room = room;
  style.anchor = QPointF(0.5, 0.5) - outward / (2 * std::max(std::abs(outward.x()), std::abs(outward.y())));
  const double gap = (tick_length + label_gap) * pen.unit();
  pen.text(label, at + gap * outward, style);
  const QSizeF size = pen.size_of(label, style);
  return gap + std::abs(outward.x()) * size.width() + std::abs(outward.y()) * size.height();
}

struct Edge {
  int axis;
  Vector3 from;
  Vector3 to;
  int faces_seen;  ///< Of the two that meet in it. With one, it is a part of the outline.
};

std::vector<Edge> edges_of(const Projection& view, const Bounds& box) {
  std::vector<Edge> edges;
  for (int corner = 0; corner < 8; ++corner) {
    for (int axis = 0; axis < 3; ++axis) {
      if ((corner >> axis & 1) == 1) continue;
      Edge edge{axis, corner_of(box, corner), corner_of(box, corner | 1 << axis), 0};
      for (const int face : {(axis + 1) % 3, (axis + 2) % 3}) {
        const double outward = (corner >> face & 1) == 1 ? 1 : -1;
        if (outward * view.sight_to(edge.from)[face] < 0) ++edge.faces_seen;
      }
      edges.push_back(edge);
    }
  }
  return edges;
}

/// The direction on the page that leads away from the box, at right angles to one of its edges.
QPointF outward_from(const QLineF& line, const QPointF& centre) {
  const QPointF normal = QPointF(line.dy(), -line.dx()) / line.length();
  return QPointF::dotProduct(normal, line.center() - centre) < 0 ? -normal : normal;
}

/// False if no edge along the axis shows whole.
bool draw_edge_ticks(Pen& pen, const Projection& view, const Bounds& box, int axis, const World& world) {
  const std::optional<Pixel> centre = view.pixel_of(box.centre());
  std::optional<std::pair<Edge, QLineF>> best;
  const auto down_and_left = [&](const QLineF& line) {
    return QPointF::dotProduct(outward_from(line, point_of(*centre)), {-0.5, 1});
  };
  for (const Edge& edge : edges_of(view, box)) {
    const std::optional<Pixel> from = view.pixel_of(edge.from);
    const std::optional<Pixel> to = view.pixel_of(edge.to);
    if (edge.axis != axis || edge.faces_seen != 1 || !centre || !from || !to) continue;
    const QLineF line(point_of(*from), point_of(*to));
    if (!view.area().contains(*from) || !view.area().contains(*to) || line.length() < 12 * pen.unit()) continue;
    if (!best || down_and_left(line) > down_and_left(best->second)) best.emplace(edge, line);
  }
  if (!best) return false;
  const auto& [edge, line] = *best;
  const QPointF outward = outward_from(line, point_of(*centre));
  const double each = std::abs(outward.x()) > 0.8 ? 36 : 55;
  const Ruler ruler = ruler_of(world.axis_name(axis), world.span(axis, box), line.length() / pen.unit() / each);
  double reach = 0;
  for (const Tick& tick : ruler.ticks) {
    Vector3 position = edge.from;
    position[axis] = world.drawn_coordinate(axis, tick.value);
    const QPointF at = point_of(view.pixel_of(position).value_or(Pixel{}));
    reach = std::max(reach, draw_tick(pen, at, outward, tick.label, 2 * label_room * pen.unit()));
  }
  const double half_name = std::abs(outward.x()) * pen.size_of(ruler.name, name_style).width() / 2;
  QPointF place = line.center() + (reach + half_name + 12 * pen.unit()) * outward;
  // Where long labels leave no room beside them, the name goes above the edge.
  if (place.x() - half_name < rect_of(view.area()).left()) {
    const QPointF top = line.y1() < line.y2() ? line.p1() : line.p2();
    place = {std::max(top.x() - reach / 2, rect_of(view.area()).left() + half_name), top.y() - 22 * pen.unit()};
  }
  pen.text(ruler.name, place, name_style);
  return true;
}

void draw_directions(Pen& pen, const Projection& view, const World& world) {
  const CameraAxes& axes = view.axes();
  const double room = (arm_length + 18) * pen.unit();
  const QPointF centre = rect_of(view.area()).bottomLeft() + QPointF(room, -room);
  for (int axis = 0; axis < 3; ++axis) {
    const QPointF direction = world.senses()[axis] * QPointF(axes.right[axis], -axes.up[axis]);
    const double shown = std::hypot(direction.x(), direction.y());
    if (shown < 0.05) continue;
    const auto tip = [&](double beyond) { return centre + (arm_length + beyond / shown) * pen.unit() * direction; };
    pen.line({centre, tip(0)}, colour_of(colours::axes[axis]), 2);
    pen.text(world.axis_name(axis), tip(world.turned() ? 16 : 9),
             {.size = 13, .bold = true, .colour = colours::axes[axis], .anchor = {0.5, 0.5}});
  }
}

}  // namespace

QRectF plane_rect(const Projection& view, const Bounds& dataset) {
  const Camera& camera = view.camera();
  const QRectF area = rect_of(view.area());
  QPolygonF polygon;
  for (const Vector3& corner : section_of(dataset, {camera.focal_point, axes_of(camera).forward})) {
    const Pixel pixel = view.pixel_of(corner).value_or(Pixel{});
    polygon << QPointF(std::round(std::clamp(pixel.x, area.left(), area.right())),
                       std::round(std::clamp(pixel.y, area.top(), area.bottom())));
  }
  return polygon.boundingRect();
}

void draw_slice_axes(Pen& pen, const Projection& view, const Description& description, const State& state, Pane pane) {
  const QRectF rect = plane_rect(view, bounds_of(description));
  if (rect.isNull()) return;
  pen.frame(rect, colour_of(pen.theme().lines));
  const bool oblique = pane == Pane::oblique;
  const World world(description.geometry);
  if (oblique && !world.keeps_lengths()) return;
  // The frame is rounded to whole pixels, and a tick at the very end of the data must not fall off it.
  const QRectF ruled = rect.adjusted(-0.5, -0.5, 0.5, 0.5);
  const Vector3 lo = view.position_at({ruled.left(), ruled.bottom()});
  const Vector3 hi = view.position_at({ruled.right(), ruled.top()});
  const auto range_along = [&](int axis, const Vector3& direction) {
    if (!oblique) return Range{world.coordinate(axis, lo[axis]), world.coordinate(axis, hi[axis])};
    return Range{dot(lo - state.oblique.point, direction), dot(hi - state.oblique.point, direction)};
  };
  const int across_axis = pane == Pane::x ? 1 : 0;
  const int upward_axis = pane == Pane::z ? 1 : 2;
  const Range across = range_along(across_axis, view.axes().right);
  const Range upward = range_along(upward_axis, view.axes().up);
  const double unit = pen.unit();

  const Ruler bottom =
      ruler_of(oblique ? "distance across" : world.axis_name(across_axis), across, rect.width() / unit / 55);
  for (const Tick& tick : bottom.ticks) {
    const QPointF at(ruled.left() + ValueScale(across).fraction(tick.value) * ruled.width(), rect.bottom());
    draw_tick(pen, at, {0, 1}, tick.label, 1.2 * label_room * unit);
  }
  pen.text(bottom.name, {rect.center().x(), rect.bottom() + 30 * unit}, name_style);

  const Ruler left =
      ruler_of(oblique ? "distance upwards" : world.axis_name(upward_axis), upward, rect.height() / unit / 38);
  double reach = 0;
  for (const Tick& tick : left.ticks) {
    const QPointF at(rect.left(), ruled.bottom() - ValueScale(upward).fraction(tick.value) * ruled.height());
    reach = std::max(reach, draw_tick(pen, at, {-1, 0}, tick.label, label_room * unit));
  }
  QPainter& painter = pen.painter();
  painter.save();
  painter.translate(std::round(rect.left() - reach - 10 * unit), std::round(rect.center().y()));
  if (left.name.size() > 1) painter.rotate(-90);
  pen.text(left.name, {}, name_style);
  painter.restore();
}

void draw_edges(Pen& pen, const Projection& view, const Bounds& box, Edges which, const QColor& colour,
                Qt::PenStyle style) {
  for (const Edge& edge : edges_of(view, box)) {
    if (which == Edges::all || edge.faces_seen == (which == Edges::outline ? 1 : 0)) {
      pen.line(view, edge.from, edge.to, colour, 1, style);
    }
  }
}

void draw_volume_axes(Pen& pen, const Projection& view, const Description& description) {
  const World world(description.geometry);
  const Bounds box = bounds_of(description);
  int ruled = 0;
  for (int axis = 0; axis < 3; ++axis) ruled += draw_edge_ticks(pen, view, box, axis, world) ? 1 : 0;
  if (ruled < 3) draw_directions(pen, view, world);
}

}  // namespace idx::viewer
