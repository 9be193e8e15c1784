#include "model/state/page.hpp"

#include <algorithm>
#include <cmath>

#include "model/state/world.hpp"

namespace idx::viewer {
namespace {

// In units.
constexpr double title_height = 38;
constexpr double legend_width = 140;

struct Margins {
  double left = 6;
  double top = 4;
  double right = 6;
  double bottom = 6;
};

Margins margins_of(const State& state, Pane pane) {
  Margins margins;
  if (pane == Pane::volume) return margins;
  if (state.show_axes) margins = {.left = 72, .top = 6, .right = 14, .bottom = 42};
  if (state.layout == Layout::linked) margins.top = 20;
  return margins;
}

Area inside(const Area& cell, const Margins& margins, double unit) {
  const auto pixels = [&](double units) { return static_cast<int>(std::lround(units * unit)); };
  return {.x = cell.x + pixels(margins.left),
          .y = cell.y + pixels(margins.top),
          .width = std::max(1, cell.width - pixels(margins.left) - pixels(margins.right)),
          .height = std::max(1, cell.height - pixels(margins.top) - pixels(margins.bottom))};
}

/// The z slice lies above the y slice, with which it shares the x axis.
Area cell_of(const State& state, Pane pane, Area all) {
  if (state.layout != Layout::linked) return all;
  all.width /= 2;
  all.height /= 2;
  if (pane == Pane::x || pane == Pane::volume) all.x += all.width;
  if (pane == Pane::y || pane == Pane::volume) all.y += all.height;
  return all;
}

Page page_of(const State& state, const Viewport& size, double unit) {
  const auto top = static_cast<int>(title_height * unit);
  const auto side = static_cast<int>(legend_width * unit);
  const Area all{.y = top, .width = size.width - side, .height = size.height - top};
  Page page{.size = size,
            .unit = unit,
            .title = {.width = size.width, .height = top},
            .legend = {.x = all.width, .y = top, .width = side, .height = all.height}};
  for (const Pane pane : state.panes())
    page.panes[pane] = inside(cell_of(state, pane, all), margins_of(state, pane), unit);
  return page;
}

/// The unit at which the page is as large as the layout needs for comfort.
double fitting_unit(const State& state, const Viewport& size) {
  return std::min(size.width / 800.0, size.height / 600.0) / (state.layout == Layout::linked ? 1.3 : 1);
}

Pixel place_in(const Area& area, const Pixel& pixel) {
  return {(pixel.x - area.x - area.width / 2.0) / area.height, 0.5 - (pixel.y - area.y) / area.height};
}

}  // namespace

Viewports Page::viewports() const {
  Viewports viewports;
  for (const auto& [pane, area] : panes) viewports[pane] = area.size();
  return viewports;
}

std::optional<Pane> Page::pane_at(const Pixel& pixel) const {
  for (const auto& [pane, area] : panes) {
    if (area.contains(pixel)) return pane;
  }
  return std::nullopt;
}

Page screen_page(const State& state, const Viewport& size, double device_pixel_ratio) {
  return page_of(state, size, std::min(device_pixel_ratio, 1.6 * fitting_unit(state, size)));
}

Page figure_page(const State& state, const Viewport& size) {
  // In a small figure the text takes a larger share, to stay legible.
  const double fitting = fitting_unit(state, size);
  return page_of(state, size, std::max(fitting, std::min(0.8, 1.5 * fitting)));
}

Mirror mirror_of(const Description& description, Pane pane) {
  const World world(description.geometry);
  // These panes' cameras turn with the world, which leaves only its handedness.
  if (pane == Pane::oblique || pane == Pane::volume) return {.across = world.mirrored() ? -1.0 : 1.0};
  return {world.senses()[pane == Pane::x ? 1 : 0], world.senses()[pane == Pane::z ? 1 : 2]};
}

Projection::Projection(const Camera& camera, const Area& area, const Mirror& mirror)
    : camera_(camera), axes_(axes_of(camera)), area_(area), mirror_(mirror) {
  axes_.right = mirror.across * axes_.right;
  axes_.up = mirror.upward * axes_.up;
}

Projection::Projection(const Description& description, const State& state, const Page& page, Pane pane)
    : Projection(camera_of(description, state, pane, page.panes.at(pane).size()), page.panes.at(pane),
                 mirror_of(description, pane)) {}

std::optional<Pixel> Projection::pixel_of(const Vector3& position) const {
  const Vector3 offset = position - camera_.focal_point;
  const double distance = length(camera_.focal_point - camera_.position);
  const double depth = camera_.parallel ? 1 : 1 + dot(offset, axes_.forward) / distance;
  if (!(depth > 0)) return std::nullopt;
  const double pixel = depth * picture_height(camera_) / area_.height;
  return Pixel{area_.x + area_.width / 2.0 + dot(offset, axes_.right) / pixel,
               area_.y + area_.height / 2.0 - dot(offset, axes_.up) / pixel};
}

Vector3 Projection::position_at(const Pixel& pixel) const {
  const Pixel place = place_in(area_, pixel);
  return camera_.focal_point + picture_height(camera_) * (place.x * axes_.right + place.y * axes_.up);
}

Vector3 Projection::sight_to(const Vector3& position) const {
  return camera_.parallel ? axes_.forward : position - camera_.position;
}

Pixel Projection::way(const Pixel& from, const Pixel& to) const {
  return {mirror_.across * (to.x - from.x) / area_.height, mirror_.upward * (from.y - to.y) / area_.height};
}

Camera Projection::panned(const Pixel& from, const Pixel& to) const {
  const auto [x, y] = way(from, to);
  return viewer::panned(camera_, x, y);
}

Camera Projection::orbited(const Pixel& from, const Pixel& to) const {
  const auto [x, y] = way(from, to);
  return viewer::orbited(camera_, x, y);
}

Camera Projection::zoomed(const Description& description, double factor, const Pixel& about) const {
  const Pixel place = place_in(area_, about);
  return viewer::zoomed(camera_, description, factor, mirror_.across * place.x, mirror_.upward * place.y);
}

}  // namespace idx::viewer
