#include "model/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace idx::viewer {
namespace {

/// The side of a 3D texture that all drivers in use allow.
constexpr std::int64_t longest_side = 2048;
constexpr std::size_t most_slabs = 8;
/// On a stretched axis, the most texels that are spent for each sample to resolve the narrowest cells.
constexpr double most_oversampling = 4;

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
double texels_in(const Texture& texture) {
  return std::accumulate(texture.count.begin(), texture.count.end(), 1.0,
                         [](double product, std::int64_t count) { return product * static_cast<double>(count); });
}

std::vector<double> sizes_of(const Description& description, const std::vector<Slab>& slabs) {
  std::vector<double> sizes(slabs.size());
  std::ranges::transform(slabs, sizes.begin(),
                         [&](const Slab& slab) { return texels_in(volume_texture(description, slab)); });
  return sizes;
}

double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

std::ptrdiff_t largest(const std::vector<double>& values) { return std::ranges::max_element(values) - values.begin(); }

/// Halves the texels where they are physically closest. False if the slab is one stride wide on all axes.
bool coarsen(const Description& description, Slab& slab) {
  const Vector3 spacing = volume_texture(description, slab).spacing;
  int closest = -1;
  for (int axis = 0; axis < 3; ++axis) {
    if (slab.stride[axis] >= slab.region.size()[axis]) continue;
    if (closest < 0 || spacing[axis] < spacing[closest]) closest = axis;
  }
  if (closest >= 0) slab.stride[closest] *= 2;
  return closest >= 0;
}

void fit_budget(const Description& description, std::vector<Slab>& slabs, std::int64_t budget) {
  for (Slab& slab : slabs) {
    for (int axis = 0; axis < 3; ++axis) {
      while (volume_texture(description, slab).count[axis] > longest_side) slab.stride[axis] *= 2;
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
                                std::int64_t budget) {
  std::vector<Slab> slabs{whole};
  while (slabs.size() < most_slabs) {
    const std::vector<double> sizes = sizes_of(description, slabs);
    const auto cut = slabs.begin() + largest(sizes);
    if (sum(sizes) <= static_cast<double>(budget) || cut->region.size()[axis] < 8 * cut->stride[axis]) break;
    Box below = cut->region;
    Box above = cut->region;
    below.hi[axis] = above.lo[axis] = std::midpoint(below.lo[axis], above.hi[axis]);
    // A slab is tight round its leaves, so both halves hold some.
    *cut = slab_within(plan, below).value();
    slabs.push_back(slab_within(plan, above).value());
  }
  return slabs;
}

}  // namespace

std::vector<Slab> cut_into_slabs(const Description& description, const ViewPlan& plan, const Camera& camera,
                                 std::int64_t budget) {
  const std::optional<Slab> whole = slab_within(plan, description.box);
  if (!whole) return {};
  const Vector3 forward = axes_of(camera).forward;
  const auto steepest = std::ranges::max_element(forward, {}, [](double part) { return std::abs(part); });
  const auto axis = static_cast<int>(steepest - forward.begin());
  std::vector<Slab> slabs = halve_largest(description, plan, *whole, axis, budget);
  // Each slab costs a rendering pass, so they have to save something.
  if (sum(sizes_of(description, slabs)) > 0.8 * sum(sizes_of(description, {*whole}))) slabs = {*whole};
  fit_budget(description, slabs, budget);
  std::ranges::sort(slabs, std::greater{}, [&](const Slab& slab) {
    const Bounds bounds = bounds_of(description, slab.region);
    if (camera.parallel) return forward[axis] * bounds.lo[axis];
    return std::max(bounds.lo[axis] - camera.position[axis], camera.position[axis] - bounds.hi[axis]);
  });
  return slabs;
}

Slab whole_volume(const Description& description, std::int64_t budget) {
  std::vector<Slab> slabs{{.region = description.box}};
  fit_budget(description, slabs, budget);
  return slabs.front();
}

Texture volume_texture(const Description& description, const Slab& slab) {
  Texture texture{.shown = bounds_of(description, slab.region)};
  for (int axis = 0; axis < 3; ++axis) {
    const Ticks ticks = ticks_along(description, slab, texture.shown, axis);
    texture.origin[axis] = ticks.origin;
    texture.spacing[axis] = ticks.spacing;
    texture.count[axis] = ticks.count;
  }
  return texture;
}

std::optional<Texture> slice_texture(const Description& description, const AxisSlice& slice, const Camera& camera,
                                     const Viewport& viewport) {
  const CameraAxes axes = axes_of(camera);
  const double pixel = picture_height(camera) / viewport.height;
  Texture texture{.spacing = {pixel, pixel, pixel}, .shown = bounds_of(description)};
  for (int axis = 0; axis < 3; ++axis) {
    double& lo = texture.shown.lo[axis];
    double& hi = texture.shown.hi[axis];
    if (axis == slice.axis) {
      texture.origin[axis] = lo = hi = description.geometry.position(axis, static_cast<double>(slice.index));
      continue;
    }
    const double pixels = std::abs(axes.right[axis]) * viewport.width + std::abs(axes.up[axis]) * viewport.height;
    // Texels lie on the centres of pixels, so drawing them blurs nothing.
    const double edge = camera.focal_point[axis] - pixels * pixel / 2;
    const double first = std::max(0.0, std::floor((lo - edge) / pixel));
    const double end = std::min(std::ceil(pixels), std::ceil((hi - edge) / pixel));
    if (first >= end) return std::nullopt;
    lo = edge + first * pixel;
    hi = edge + end * pixel;
    texture.origin[axis] = lo + pixel / 2;
    texture.count[axis] = static_cast<std::int64_t>(end - first);
  }
  return texture;
}

}  // namespace idx::viewer
