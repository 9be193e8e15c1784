#include "model/pictures/solid.hpp"

#include <cmath>
#include <limits>

#include "model/pictures/gaps.hpp"
#include "model/pictures/isosurface.hpp"
#include "model/pictures/sheet.hpp"

namespace idx::viewer {
namespace {

/// The end that visible_values leaves out. Otherwise well inside the clearest stretch, since the ray caster's table
/// blurs its corners.
double clearest_fraction(const std::vector<OpacityPoint>& points) {
  const auto clearest = std::ranges::min_element(points, {}, &OpacityPoint::opacity);
  const auto next = clearest + 1;
  if (clearest == points.begin()) return 0;
  if (points.back().opacity == clearest->opacity) return 1;
  return next->opacity == clearest->opacity ? (clearest->fraction + next->fraction) / 2 : clearest->fraction;
}

bool has_nan(const Row& row) {
  return std::ranges::any_of(row.values, [](double value) { return std::isnan(value); });
}

}  // namespace

SolidPainter::SolidPainter(const Picture& picture, Solid& solid, Status& status)
    : picture_(picture),
      solid_(solid),
      status_(status),
      maximum_(picture.request.state.colours().blend == Blend::maximum) {
  const Input* input = picture.input(Role::colours);
  if (input == nullptr || maximum_) return;
  const std::vector<OpacityPoint> opacity = opacity_for(picture.request.state.colours(), input->scale, input->values);
  const double clearest = clearest_fraction(opacity);
  filler_ = to_texel(clearest);
  masked_ = opacity_at(opacity, clearest) > 0;
}

void SolidPainter::add_gaps(Mesh hull) {
  if (!hull.triangles.empty()) solid_.gaps.push_back(std::move(hull));
}

std::int64_t SolidPainter::texel_bytes() const { return sizeof(Texel) + (masked_ ? 1 : 0); }

std::optional<Bounds> SolidPainter::shown_part(const Slab& slab) const {
  const Description& description = *picture_.description;
  const Bounds crop = cell_bounds(description, picture_.request.state.crop.value_or(description.box));
  Bounds shown = bounds_of(description, slab.region);
  for (int axis = 0; axis < 3; ++axis) {
    shown.lo[axis] = std::max(shown.lo[axis], crop.lo[axis]);
    shown.hi[axis] = std::min(shown.hi[axis], crop.hi[axis]);
    if (shown.lo[axis] >= shown.hi[axis]) return std::nullopt;
  }
  return shown;
}

void SolidPainter::add_unwritten(const Input& input, std::int64_t gap_points) {
  const Description& description = *picture_.description;
  const Box box = picture_.request.state.crop.value_or(description.box);
  Mesh hull = unwritten_hull(description, input.values.stored, box, gap_points);
  if (hull.triangles.empty()) return;
  solid_.gaps.push_back(std::move(hull));
  status_.never_written = unwritten_marked_ = true;
}

void SolidPainter::add_texture(const Feed& feed, const Slab& slab, std::int64_t gap_points) {
  const std::optional<Bounds> shown = shown_part(slab);
  if (!shown) return;
  Texture texture{.grid = volume_grid(feed.description, slab), .shown = *shown};
  texture.texels.assign(texture.grid.size(), filler_);
  if (masked_) texture.mask.resize(texture.texels.size());
  const Texel least = maximum_ ? texel::least_intensity : 0;
  Gaps gaps(texture.grid, !unwritten_marked_);
  resample(feed, feed.input.quantity.component, Interpolation::linear, texture.grid, [&](const Row& row) {
    Texel* out = &texture.texels[row.first];
    for (const double value : row.values) {
      *out++ = std::isnan(value) ? filler_ : std::max(least, to_texel(feed.input.scale.fraction(value)));
    }
    for (std::size_t i = 0; masked_ && i < row.values.size(); ++i) {
      texture.mask[row.first + i] = std::isnan(row.values[i]) ? 0 : 255;
    }
    if (has_nan(row)) gaps.note(row);
    note_states(feed, row, status_);
  });
  if (std::ranges::find(texture.mask, 0) == texture.mask.end()) texture.mask = std::vector<std::uint8_t>();
  // VTK spreads its tables over the range of the texels, and divides by it. The last two lie outside what
  // is shown, and give all slabs the same range.
  texture.texels.end()[-2] = 0;
  texture.texels.back() = texel::full;
  add_gaps(gaps.hull(*shown, gap_points));
  solid_.slabs.push_back(std::move(texture));
}

void SolidPainter::add_surface(const Feed& feed, const Feed* colours, Slab& slab, std::int64_t& points,
                               std::int64_t gap_points) {
  const std::optional<Bounds> shown = shown_part(slab);
  if (!shown) return;
  const Narrowing narrowed(feed.input.values.range);
  std::vector<float> levels;
  for (const double level : levels_for(*picture_.request.state.layer(LayerKind::isosurface), feed.input.values)) {
    levels.push_back(narrowed(level));
  }
  while (true) {
    const Grid grid = volume_grid(feed.description, slab);
    std::vector<float> field(grid.size(), std::numeric_limits<float>::quiet_NaN());
    Gaps gaps(grid, !unwritten_marked_);
    resample(feed, feed.input.quantity.component, Interpolation::linear, grid, [&](const Row& row) {
      std::ranges::transform(row.values, &field[row.first], narrowed);
      if (has_nan(row)) gaps.note(row);
      note_states(feed, row, status_);
    });
    const std::int64_t needed = count_surface_points(grid, field, levels);
    if (needed > points && coarsen(feed.description, slab)) {
      // Points lie on the edges along all three axes, so one halving takes away only a third of them.
      for (std::int64_t left = needed * 2 / 3; left > 2 * points; left = left * 2 / 3) coarsen(feed.description, slab);
      continue;
    }
    points -= needed;
    Mesh mesh = extract_surface(grid, field, levels);
    field = std::vector<float>();
    if (colours != nullptr && !mesh.triangles.empty()) {
      colour_surface(mesh,
                     paint_texels(*colours, colours->input.quantity.component, Interpolation::linear, grid, status_));
    }
    if (!mesh.triangles.empty()) solid_.surfaces.push_back(std::move(mesh));
    add_gaps(gaps.hull(*shown, gap_points));
    return;
  }
}

}  // namespace idx::viewer
