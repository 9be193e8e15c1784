#include "scene/markers.hpp"

#include <algorithm>
#include <cmath>

#include "model/state/world.hpp"
#include "scene/axes.hpp"
#include "scene/look.hpp"

namespace idx::viewer {
namespace {

constexpr std::size_t most_outlined_boxes = 400;

/// Shows against any colour of the data.
constexpr QColor halo(0, 0, 0, 130);

void draw_ring(Pen& pen, const QPointF& centre, double radius, const QColor& colour, Qt::PenStyle style) {
  QPainter& painter = pen.painter();
  painter.setBrush(Qt::NoBrush);
  painter.setPen(QPen(halo, 3.5 * pen.unit()));
  painter.drawEllipse(centre, radius * pen.unit(), radius * pen.unit());
  painter.setPen(QPen(colour, 1.8 * pen.unit(), style));
  painter.drawEllipse(centre, radius * pen.unit(), radius * pen.unit());
}

/// Whether the plane of a slice passes through the cell at that position. The volume's pane holds all.
bool lies_in(const Description& description, const State& state, Pane pane, const Vector3& position) {
  const std::optional<Plane> plane = plane_of(description, state, pane);
  const Index3 sample = nearest_sample(description, position);
  return !plane ||
         !section_of(cell_bounds(description, {sample, {sample[0] + 1, sample[1] + 1, sample[2] + 1}}), *plane).empty();
}

/// What lies off the slice is dashed.
void draw_probes(Pen& pen, const Description& description, const State& state, Pane pane, const Projection& view) {
  const auto in_pane = [&](const Vector3& position) { return lies_in(description, state, pane, position); };
  if (state.line) {
    const auto& [from, to] = *state.line;
    pen.line(view, from, to, halo, 4);
    pen.line(view, from, to, colour_of(colours::marker), 2,
             in_pane(from) && in_pane(to) ? Qt::SolidLine : Qt::DashLine);
  }
  if (!state.point) return;
  const Vector3 position = position_of(description, *state.point);
  const std::optional<Pixel> pixel = view.pixel_of(position);
  if (pixel && view.area().contains(*pixel)) {
    draw_ring(pen, point_of(*pixel), 8, colour_of(colours::marker), in_pane(position) ? Qt::SolidLine : Qt::DotLine);
  }
}

/// A figure has only the ends of the lines, which leaves the data clear.
void draw_crosshair(Pen& pen, const Description& description, const Showing& showing, int axis,
                    const Projection& view) {
  const Bounds bounds = bounds_of(description);
  for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
    const int run = 3 - axis - other;
    Vector3 from = position_of(description, showing.state.slices);
    Vector3 to = from;
    from[run] = bounds.lo[run];
    to[run] = bounds.hi[run];
    const std::optional<QLineF> line = visible_part(view, from, to);
    if (!line || line->length() < 1) continue;
    if (showing.handles) pen.line(*line, colour_of(colours::axes[other], 170));
    const double end = std::min(0.25, 8 * pen.unit() / line->length());
    pen.line({line->p1(), line->pointAt(end)}, colour_of(colours::axes[other]), 3);
    pen.line({line->pointAt(1 - end), line->p2()}, colour_of(colours::axes[other]), 3);
  }
}

/// Outlines the plane's cut through the box. Gives that polygon if all of it shows.
QPolygonF draw_section(Pen& pen, const Projection& view, const Bounds& bounds, const Plane& plane,
                       const QColor& colour) {
  const std::vector<Vector3> corners = section_of(bounds, plane);
  QPolygonF polygon;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    pen.line(view, corners[i], corners[(i + 1) % corners.size()], colour);
    const std::optional<Pixel> pixel = view.pixel_of(corners[i]);
    if (pixel && view.area().contains(*pixel)) polygon << point_of(*pixel);
  }
  return polygon.size() == std::ssize(corners) ? polygon : QPolygonF();
}

void draw_plane_widget(Pen& pen, const Description& description, const State& state, Pane pane,
                       const Projection& view) {
  const Bounds bounds = bounds_of(description);
  if (pane == Pane::oblique) {
    pen.painter().fillRect(rect_of(view.area()), colour_of(pen.theme().background, 215));
    pen.frame(rect_of(view.area()).adjusted(pen.hairline(), pen.hairline(), -pen.hairline(), -pen.hairline()),
              colour_of(pen.theme().lines, 120));
    draw_edges(pen, view, bounds, Edges::all, colour_of(pen.theme().lines));
    const Vector3 senses = World(description.geometry).senses();
    const int lowest = (senses[0] < 0 ? 1 : 0) + (senses[1] < 0 ? 2 : 0) + (senses[2] < 0 ? 4 : 0);
    for (int axis = 0; axis < 3; ++axis) {
      pen.line(view, corner_of(bounds, lowest), corner_of(bounds, lowest ^ (1 << axis)), colour_of(colours::axes[axis]),
               2);
    }
  }
  const QPolygonF cut = draw_section(pen, view, bounds, state.oblique, colour_of(colours::marker));
  pen.painter().setPen(Qt::NoPen);
  pen.painter().setBrush(colour_of(colours::marker, 40));
  pen.painter().drawPolygon(cut);
  pen.line(view, state.oblique.point, arrow_tip(description, state.oblique), colour_of(colours::marker), 2);
}

void draw_handles(Pen& pen, const Description& description, const Showing& showing, Pane pane) {
  for (const auto& [handle, pixel] : handles_of(description, showing.state, showing.page)) {
    if (handle.pane != pane) continue;
    const bool crop = handle.kind == HandleKind::crop_lo || handle.kind == HandleKind::crop_hi;
    const double radius = (handle == showing.hover ? 6.5 : 4.5) * pen.unit();
    if (handle.kind == HandleKind::crosshair) {
      draw_ring(pen, point_of(pixel), radius / pen.unit(), Qt::white, Qt::SolidLine);
      continue;
    }
    pen.painter().setPen(QPen(Qt::white, 1.3 * pen.unit()));
    pen.painter().setBrush(colour_of(crop ? colours::axes[handle.axis] : colours::marker));
    pen.painter().drawEllipse(point_of(pixel), radius, radius);
  }
}

/// Where there are too many to tell apart, one box stands for all those of a level.
void draw_stored_boxes(Pen& pen, const Picture& picture, const Projection& view) {
  if (picture.inputs.empty()) return;
  const std::vector<Coverage>& stored = picture.inputs.front().values.stored;
  std::map<int, std::vector<Box>> levels;
  for (const auto& [box, level] : stored) {
    std::vector<Box>& boxes = levels[level];
    if (boxes.empty() || stored.size() <= most_outlined_boxes) boxes.push_back(box);
    boxes.back() = enclose(boxes.back(), box);
  }
  for (const auto& [level, boxes] : levels) {
    const Colour colour = resolution_colour(std::max(0, picture.description->bits.finest_level() - level));
    for (const Box& box : boxes) {
      draw_edges(pen, view, cell_bounds(*picture.description, box), Edges::all, colour_of(colour),
                 stored.size() <= most_outlined_boxes ? Qt::SolidLine : Qt::DashLine);
    }
  }
}

}  // namespace

void draw_markers(Pen& pen, const Showing& showing, const Picture& picture, const Projection& view) {
  const Description& description = *picture.description;
  const State& state = showing.state;
  const Pane pane = picture.request.pane;
  if (const std::optional<AxisSlice> slice = state.axis_slice(pane); slice && state.layout == Layout::linked) {
    draw_crosshair(pen, description, showing, slice->axis, view);
  }
  if (pane == Pane::volume && state.layout == Layout::linked && state.slices_in_volume) {
    for (const Pane slice : {Pane::x, Pane::y, Pane::z}) {
      const QColor colour = colour_of(colours::axes[static_cast<std::size_t>(slice)], 170);
      draw_section(pen, view, bounds_of(description), plane_of(description, state, slice).value(), colour);
    }
  }
  if (pane == Pane::volume && state.show_resolution) draw_stored_boxes(pen, picture, view);
  draw_probes(pen, description, state, pane, view);
  if (!showing.handles) return;
  if (pane == Pane::volume && state.crop) {
    draw_edges(pen, view, cell_bounds(description, *state.crop), Edges::all, colour_of(pen.theme().text, 200),
               Qt::DashLine);
  }
  if (const std::optional<Projection> widget = plane_widget(description, state, showing.page, pane)) {
    draw_plane_widget(pen, description, state, pane, pane == Pane::volume ? view : *widget);
  }
  draw_handles(pen, description, showing, pane);
}

}  // namespace idx::viewer
