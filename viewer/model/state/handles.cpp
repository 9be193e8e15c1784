#include "model/state/handles.hpp"

#include <algorithm>
#include <cmath>

namespace idx::viewer {
namespace {

// In the page's units.
constexpr double reach = 10;
constexpr double inset_side = 150;

/// Of the plane's normal, as a share of the dataset's diagonal.
constexpr double arrow_length = 0.35;

double distance(const Pixel& a, const Pixel& b) { return std::hypot(a.x - b.x, a.y - b.y); }

Vector3 crop_face(const Description& description, const Box& crop, const Handle& handle) {
  const Bounds bounds = cell_bounds(description, crop);
  Vector3 middle = bounds.centre();
  middle[handle.axis] = (handle.kind == HandleKind::crop_lo ? bounds.lo : bounds.hi)[handle.axis];
  return middle;
}

/// The line through a point's pixel, after the mouse has moved it from `from` to `to`.
struct Ray {
  Ray(const Projection& view, const Vector3& held, const Pixel& from, const Pixel& to) {
    const Pixel was = view.pixel_of(held).value_or(from);
    point = view.position_at({was.x + to.x - from.x, was.y + to.y - from.y});
    direction = normalized(view.sight_to(point));
  }

  Vector3 point;
  Vector3 direction;
};

/// How far along a rail from `start` the ray passes closest. 0 for a rail that is seen end-on.
double slide(const Vector3& start, const Vector3& rail, const Ray& ray) {
  const Vector3 across = rail - dot(rail, ray.direction) * ray.direction;
  return dot(across, across) < 1e-3 ? 0 : dot(ray.point - start, across) / dot(across, across);
}

Vector3 clamped(Vector3 point, const Bounds& bounds) {
  for (int axis = 0; axis < 3; ++axis) point[axis] = std::clamp(point[axis], bounds.lo[axis], bounds.hi[axis]);
  return point;
}

/// The tip moves on a sphere round the plane's point, and stays on the half that it is on.
Vector3 turned_normal(const Vector3& centre, const Vector3& tip, const Ray& ray) {
  const double radius = length(tip - centre);
  const Vector3 offset = 1 / radius * (ray.point - centre);
  const Vector3 aside = offset - dot(offset, ray.direction) * ray.direction;
  const double depth = std::sqrt(std::max(0.0, 1 - dot(aside, aside)));
  return normalized(aside + std::copysign(depth, dot(tip - centre, ray.direction)) * ray.direction);
}

Plane dragged_plane(const Description& description, Plane plane, const Projection& view, HandleKind kind,
                    const Pixel& from, const Pixel& to) {
  if (kind == HandleKind::plane_normal) {
    const Vector3 tip = arrow_tip(description, plane);
    plane.normal = turned_normal(plane.point, tip, Ray(view, tip, from, to));
  } else {
    const Vector3 normal = normalized(plane.normal);
    const double way = slide(plane.point, normal, Ray(view, plane.point, from, to));
    plane.point = clamped(plane.point + way * normal, bounds_of(description));
  }
  return plane;
}

Box dragged_crop(const Description& description, Box crop, const Projection& view, const Handle& handle,
                 const Pixel& from, const Pixel& to) {
  const int axis = handle.axis;
  const Vector3 face = crop_face(description, crop, handle);
  const double position = face[axis] + slide(face, along(axis), Ray(view, face, from, to));
  const double line = std::round(description.geometry.index(axis, position) + 0.5);
  const auto within = [&](std::int64_t lo, std::int64_t hi) {
    return static_cast<std::int64_t>(std::fmin(std::fmax(line, lo), hi));
  };
  if (handle.kind == HandleKind::crop_lo) {
    crop.lo[axis] = within(description.box.lo[axis], crop.hi[axis] - 1);
  } else {
    crop.hi[axis] = within(crop.lo[axis] + 1, description.box.hi[axis]);
  }
  return crop;
}

}  // namespace

Vector3 arrow_tip(const Description& description, const Plane& plane) {
  return plane.point + arrow_length * length(bounds_of(description).size()) * normalized(plane.normal);
}

std::optional<Projection> plane_widget(const Description& description, const State& state, const Page& page,
                                       Pane pane) {
  if (state.slice_pane != Pane::oblique) return std::nullopt;
  if (pane == Pane::volume) return Projection(description, state, page, pane);
  if (pane != Pane::oblique) return std::nullopt;
  const Area& area = page.panes.at(pane);
  const int side =
      std::max(1, std::min(static_cast<int>(inset_side * page.unit), std::min(area.width, area.height) / 2));
  return Projection(overview_camera(description, {side, side}), {area.x + area.width - side, area.y, side, side},
                    mirror_of(description, Pane::volume));
}

std::vector<PlacedHandle> handles_of(const Description& description, const State& state, const Page& page) {
  std::vector<PlacedHandle> handles;
  for (const auto& entry : page.panes) {
    const Pane pane = entry.first;
    const auto add = [&](const Projection& view, HandleKind kind, const Vector3& position, int axis = 0) {
      const std::optional<Pixel> pixel = view.pixel_of(position);
      if (pixel && entry.second.contains(*pixel)) handles.push_back({{kind, pane, axis}, *pixel});
    };
    const Projection view(description, state, page, pane);
    if (const std::optional<Projection> widget = plane_widget(description, state, page, pane)) {
      add(*widget, HandleKind::plane_normal, arrow_tip(description, state.oblique));
      add(*widget, HandleKind::plane_point, state.oblique.point);
    }
    if (pane != Pane::volume && state.line) {
      add(view, HandleKind::line_from, state.line->from);
      add(view, HandleKind::line_to, state.line->to);
    }
    if (pane != Pane::volume && state.layout == Layout::linked) {
      add(view, HandleKind::crosshair, position_of(description, state.slices));
    }
    for (int axis = 0; axis < 3 && pane == Pane::volume && state.crop; ++axis) {
      for (const HandleKind kind : {HandleKind::crop_lo, HandleKind::crop_hi}) {
        add(view, kind, crop_face(description, *state.crop, {kind, pane, axis}), axis);
      }
    }
  }
  return handles;
}

std::optional<Handle> handle_at(const Description& description, const State& state, const Page& page,
                                const Pixel& pixel) {
  const std::vector<PlacedHandle> handles = handles_of(description, state, page);
  const auto nearest =
      std::ranges::min_element(handles, {}, [&](const PlacedHandle& placed) { return distance(placed.pixel, pixel); });
  if (nearest == handles.end() || distance(nearest->pixel, pixel) > reach * page.unit) return std::nullopt;
  return nearest->handle;
}

State dragged(const Description& description, const State& start, const Page& page, const Handle& handle,
              const Pixel& from, const Pixel& to) {
  const Projection view(description, start, page, handle.pane);
  const Vector3 shift = view.position_at(to) - view.position_at(from);
  State state = start;
  switch (handle.kind) {
    case HandleKind::crosshair:
      state.slices = nearest_sample(description, position_of(description, start.slices) + shift);
      break;
    case HandleKind::line_from:
    case HandleKind::line_to: {
      Vector3& end = handle.kind == HandleKind::line_from ? state.line.value().from : state.line.value().to;
      end = clamped(end + shift, bounds_of(description));
      if (state.line->from == state.line->to) return start;
      break;
    }
    case HandleKind::plane_point:
    case HandleKind::plane_normal:
      state.oblique = dragged_plane(description, start.oblique,
                                    plane_widget(description, start, page, handle.pane).value(), handle.kind, from, to);
      break;
    case HandleKind::crop_lo:
    case HandleKind::crop_hi: state.crop = dragged_crop(description, start.crop.value(), view, handle, from, to); break;
  }
  return state;
}

}  // namespace idx::viewer
