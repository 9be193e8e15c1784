#include "model/pictures/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace idx::viewer {
namespace {

/// The side of a 3D texture that all drivers in use allow.
constexpr std::int64_t longest_side = 2048;
/// Loading a texture is one step that cannot be interrupted, so larger ones are cut even where that saves nothing.
constexpr double comfortable_texels = 24e6;
/// On a stretched axis, the most texels that are spent for each sample to resolve the narrowest cells.
constexpr double most_oversampling = 4;

/// Software OpenGL draws this many points of a surface in under a second.
constexpr std::int64_t most_surface_points = 600'000;
constexpr std::int64_t most_surface_texels = 48'000'000;
constexpr std::int64_t bytes_per_point = 52;  ///< With its normal, its colour and two triangles.

struct Ticks {
  double origin;
  double spacing;
  std::int64_t count;
};

double narrowest_gap(const Geometry& geometry, int axis, std::int64_t lo, std::int64_t hi, std::int64_t stride) {
  double gap = std::numeric_limits<double>::infinity();
  for (std::int64_t i = lo; i < hi; i += stride) {
    gap = std::min(gap, geometry.position(axis, static_cast<double>(i + stride)) -
                            geometry.position(axis, static_cast<double>(i)));
  }
  return gap;
}

/// With a texel to spare on either side, so that gradients at the slab's faces match its neighbours'.
Ticks ticks_along(const Description& description, const Slab& slab, const Bounds& shown, int axis) {
  const Geometry& geometry = description.geometry;
  const auto stride = static_cast<double>(slab.stride[axis]);
  const std::int64_t lo = slab.region.lo[axis];
  const std::int64_t hi = slab.region.hi[axis];
  if (geometry.coordinates[axis].empty()) {
    const double first = std::floor(static_cast<double>(lo) / stride) - 1;
    const double last = std::ceil(static_cast<double>(hi) / stride) + 1;
    return {geometry.position(axis, first * stride), stride * geometry.spacing[axis],
            static_cast<std::int64_t>(last - first) + 1};
  }
  const double width = shown.size()[axis];
  const double gaps = std::ceil(std::min(width / narrowest_gap(geometry, axis, lo, hi, slab.stride[axis]),
                                         most_oversampling * static_cast<double>(hi - lo) / stride));
  return {shown.lo[axis] - width / gaps, width / gaps, static_cast<std::int64_t>(gaps) + 3};
}

/// As a double, since a slab that is far too fine can have more than an integer holds.
double texels_in(const Grid& grid) {
  return std::accumulate(grid.count.begin(), grid.count.end(), 1.0,
                         [](double product, std::int64_t count) { return product * static_cast<double>(count); });
}

std::vector<double> sizes_of(const Description& description, const std::vector<Slab>& slabs) {
  std::vector<double> sizes(slabs.size());
  std::ranges::transform(slabs, sizes.begin(),
                         [&](const Slab& slab) { return texels_in(volume_grid(description, slab)); });
  return sizes;
}

double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

std::ptrdiff_t largest(const std::vector<double>& values) { return std::ranges::max_element(values) - values.begin(); }

void fit_budget(const Description& description, std::vector<Slab>& slabs, std::int64_t budget) {
  for (Slab& slab : slabs) {
    for (int axis = 0; axis < 3; ++axis) {
      while (volume_grid(description, slab).count[axis] > longest_side) slab.stride[axis] *= 2;
    }
  }
  while (true) {
    const std::vector<double> sizes = sizes_of(description, slabs);
    if (sum(sizes) <= static_cast<double>(budget) || !coarsen(description, slabs[largest(sizes)])) return;
  }
}

/// The smallest slab that holds the leaves' parts within `limits`, at the finest of their strides.
std::optional<Slab> slab_within(const ViewPlan& plan, const Box& limits) {
  std::optional<Slab> slab;
  for (const PlannedBrick& brick : plan.bricks) {
    const Box part = intersect(brick.region, limits);
    if (!brick.leaf || part.empty()) continue;
    if (!slab) slab = Slab{part, brick.samples.stride};
    for (int axis = 0; axis < 3; ++axis) {
      slab->region.lo[axis] = std::min(slab->region.lo[axis], part.lo[axis]);
      slab->region.hi[axis] = std::max(slab->region.hi[axis], part.hi[axis]);
      slab->stride[axis] = std::min(slab->stride[axis], brick.samples.stride[axis]);
    }
  }
  return slab;
}

/// Halves the largest slab until all fit the budget. Near the eye, where the leaves are finest, they become thin.
std::vector<Slab> halve_largest(const Description& description, const ViewPlan& plan, const Slab& whole, int axis,
                                const SlabLimits& limits) {
  std::vector<Slab> slabs{whole};
  while (slabs.size() < limits.slabs) {
    const std::vector<double> sizes = sizes_of(description, slabs);
    const auto cut = slabs.begin() + largest(sizes);
    const bool fits = sum(sizes) <= static_cast<double>(limits.texels) && std::ranges::max(sizes) <= comfortable_texels;
    if (fits || cut->region.size()[axis] < 8 * cut->stride[axis]) break;
    Box below = cut->region;
    Box above = cut->region;
    below.hi[axis] = above.lo[axis] = std::midpoint(below.lo[axis], above.hi[axis]);
    // A slab is tight round its leaves, so both halves hold some.
    *cut = slab_within(plan, below).value();
    slabs.push_back(slab_within(plan, above).value());
  }
  return slabs;
}

/// The pixels along one of the camera's axes whose middles lie on the polygon, or the one that is nearest to that.
Range pixels_on(const std::vector<Vector3>& polygon, const Vector3& corner, const Vector3& direction, double pixel) {
  Range span;
  for (const Vector3& point : polygon) {
    const double at = dot(point - corner, direction) / pixel;
    span.include({at, at});
  }
  const double first = std::ceil(span.min - 0.5);
  return {first, std::max(first + 1, std::ceil(span.max - 0.5))};
}

}  // namespace

bool coarsen(const Description& description, Slab& slab) {
  const Vector3 spacing = volume_grid(description, slab).spacing;
  int closest = -1;
  for (int axis = 0; axis < 3; ++axis) {
    if (slab.stride[axis] >= slab.region.size()[axis]) continue;
    if (closest < 0 || spacing[axis] < spacing[closest]) closest = axis;
  }
  if (closest >= 0) slab.stride[closest] *= 2;
  return closest >= 0;
}

std::vector<Slab> cut_into_slabs(const Description& description, const ViewPlan& plan, const Camera& camera,
                                 const SlabLimits& limits) {
  const std::optional<Slab> whole = slab_within(plan, limits.box);
  if (!whole) return {};
  const Vector3 forward = axes_of(camera).forward;
  const auto steepest = std::ranges::max_element(forward, {}, [](double part) { return std::abs(part); });
  const auto axis = static_cast<int>(steepest - forward.begin());
  std::vector<Slab> slabs = halve_largest(description, plan, *whole, axis, limits);
  // Each slab costs a rendering pass, so they have to be good for something.
  const double uncut = sum(sizes_of(description, {*whole}));
  if (sum(sizes_of(description, slabs)) > 0.8 * uncut &&
      std::min(uncut, static_cast<double>(limits.texels)) <= comfortable_texels) {
    slabs = {*whole};
  }
  fit_budget(description, slabs, limits.texels);
  return slabs;
}

Slab one_slab(const Description& description, const Box& region, std::int64_t texels) {
  std::vector<Slab> slabs{{.region = region}};
  fit_budget(description, slabs, texels);
  return slabs.front();
}

Grid volume_grid(const Description& description, const Slab& slab) {
  const Bounds shown = bounds_of(description, slab.region);
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    const Ticks ticks = ticks_along(description, slab, shown, axis);
    grid.origin[axis] = ticks.origin;
    grid.spacing[axis] = ticks.spacing;
    grid.count[axis] = ticks.count;
  }
  return grid;
}

std::optional<Grid> sheet_grid(const Description& description, const Camera& camera, const Viewport& viewport,
                               int pixels_per_texel) {
  const CameraAxes axes = axes_of(camera);
  const std::vector<Vector3> polygon = section_of(bounds_of(description), {camera.focal_point, axes.forward});
  if (polygon.empty()) return std::nullopt;
  const double pixel = picture_height(camera) / viewport.height;
  const double texel = pixel * pixels_per_texel;
  const Vector3 corner = camera.focal_point - pixel / 2 * (viewport.width * axes.right + viewport.height * axes.up);
  Grid grid{.origin = corner, .spacing = {texel, texel, texel}, .axes = {axes.right, axes.up, axes.forward}};
  for (const int side : {0, 1}) {
    const Range span = pixels_on(polygon, corner, grid.axes[side], texel);
    const double pixels = side == 0 ? viewport.width : viewport.height;
    const double first = std::max(span.min, 0.0);
    const double end = std::min(span.max, std::ceil(pixels / pixels_per_texel));
    if (first >= end) return std::nullopt;
    grid.origin = grid.origin + (first + 0.5) * texel * grid.axes[side];
    grid.count[side] = static_cast<std::int64_t>(end - first);
  }
  return grid;
}

Box cropped_box(const Description& description, const State& state) {
  Box box = state.crop.value_or(description.box);
  for (int axis = 0; axis < 3; ++axis) {
    --box.lo[axis];
    ++box.hi[axis];
  }
  return intersect(box, description.box);
}

SolidBudget solid_budget(const Picture& picture, std::uint64_t gpu_bytes) {
  const bool both = picture.input(Role::colours) != nullptr && picture.input(Role::surface) != nullptr;
  // An eighth is for the coarse copy of the whole, and as much again for the hulls of gaps.
  const auto bytes = static_cast<std::int64_t>(gpu_bytes / (both ? 2 : 1) / 8 * 6);
  return {.texture_bytes = bytes,
          .surface_texels = std::min<std::int64_t>(bytes / 6, most_surface_texels),
          .surface_points = std::min<std::int64_t>(bytes / bytes_per_point, most_surface_points),
          .gap_points = std::min<std::int64_t>(bytes / 8 / bytes_per_point, most_surface_points / 4)};
}

}  // namespace idx::viewer
