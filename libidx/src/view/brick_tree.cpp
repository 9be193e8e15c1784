#include "view/brick_tree.hpp"

#include <algorithm>
#include <array>

#include "core/arithmetic.hpp"
#include "view/read_cost.hpp"
#include "view/space.hpp"

namespace idx {
namespace {

struct Shape {
  std::int64_t cells;  ///< The most in a brick, on each axis.
  int most_doublings;  ///< Of the strides, from one depth to the one above. Each doubles the number of children.
};

constexpr Shape volume_shape{.cells = 32, .most_doublings = 4};
constexpr Shape slice_shape{.cells = 128, .most_doublings = 3};
constexpr int least_doublings = 2;

/// Gaps that differ by less than this factor count as equal.
constexpr double same_gap = 1.001;

/// Strides may stray from the template's until a read takes this many samples for each that it wants.
constexpr double most_amplification = 4;

Box plane_of(Box box, const std::optional<AxisSlice>& slice) {
  if (slice) {
    box.lo[slice->axis] = slice->index;
    box.hi[slice->axis] = slice->index + 1;
  }
  return box;
}

Lattice doubled(const Box& box, Index3 stride, int axis) {
  stride[axis] *= 2;
  return lattice_in(box, stride);
}

double mean_gap(const Description& description, const Lattice& samples, int axis) {
  const double size = drawn_bounds(description, description.box, std::nullopt).size()[axis];
  return size / static_cast<double>(description.box.size()[axis]) * static_cast<double>(samples.stride[axis]);
}

/// What the screen error grows with: the widest gap that a finer depth can narrow.
double coarseness(const Description& description, const Lattice& samples) {
  double widest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (samples.stride[axis] > 1) widest = std::max(widest, mean_gap(description, samples, axis));
  }
  return widest;
}

/// Drops every other sample along one axis: the one on which samples are physically closest, if the template allows
/// it. Only axes with two samples or more take part, so the result is never empty, wherever the box starts.
Lattice coarsen(const Description& description, const Box& box, const Lattice& samples) {
  const auto gap = [&](int axis) { return mean_gap(description, samples, axis); };
  const auto level_needed = [&](int axis) {
    Index3 stride = description.bits.extent();
    stride[axis] = samples.stride[axis];
    return description.bits.level_for(stride);
  };
  std::vector<int> axes;
  for (int axis = 0; axis < 3; ++axis) {
    if (samples.count[axis] > 1) axes.push_back(axis);
  }
  // The template's own choice comes first, and keeps its place against gaps that are smaller only by rounding.
  std::ranges::stable_sort(axes, std::greater{}, level_needed);
  int closest = axes.front();
  for (const int axis : axes) {
    if (same_gap * gap(axis) < gap(closest)) closest = axis;
  }
  const Lattice even = doubled(box, samples.stride, closest);
  return read_amplification(description, even) <= most_amplification ? even
                                                                     : doubled(box, samples.stride, axes.front());
}

bool fits_one_brick(const Lattice& samples, const Shape& shape) {
  return std::ranges::max(samples.count) <= shape.cells + 1;
}

/// The samples of the depth above: as few as its coarseness allows. On an even grid that doubles each stride once.
Lattice one_depth_up(const Description& description, const Box& box, Lattice samples, const Shape& shape) {
  for (int done = 0; done < shape.most_doublings && !fits_one_brick(samples, shape); ++done) {
    const Lattice fewer = coarsen(description, box, samples);
    if (done >= least_doublings && coarseness(description, fewer) > same_gap * coarseness(description, samples)) break;
    samples = fewer;
  }
  return samples;
}

/// The ends of the pieces into which a depth cuts `region` along one axis. No cut falls on the first or the last
/// sample, where it would make a brick without a cell.
std::vector<std::int64_t> cuts(const Box& region, const Box& sampled, std::int64_t span, int axis) {
  const std::int64_t after = std::max(region.lo[axis], sampled.lo[axis]);
  const std::int64_t before = std::min(region.hi[axis], sampled.hi[axis] - 1);
  std::vector<std::int64_t> ends{region.lo[axis]};
  for (std::int64_t cut = round_up(after + 1, span); cut < before; cut += span) ends.push_back(cut);
  ends.push_back(region.hi[axis]);
  return ends;
}

}  // namespace

BrickTree::BrickTree(const Description& description, const std::optional<AxisSlice>& slice)
    : description_(description), slice_(slice), box_(plane_of(description.box, slice)) {
  const Shape shape = slice ? slice_shape : volume_shape;
  const auto add_depth = [&](Lattice samples) {
    const Index3& stride = samples.stride;
    if (slice) samples.first[slice->axis] = plane_for(samples);
    depths_.push_back({samples, {shape.cells * stride[0], shape.cells * stride[1], shape.cells * stride[2]}});
  };
  Lattice samples = lattice_in(box_);
  add_depth(samples);
  while (!fits_one_brick(samples, shape)) {
    samples = one_depth_up(description, box_, samples, shape);
    add_depth(samples);
  }
  std::ranges::reverse(depths_);
}

/// The plane nearest to the slice's that needs no finer level than the samples do within it.
std::int64_t BrickTree::plane_for(const Lattice& samples) const {
  const auto [axis, index] = *slice_;
  Lattice at_zero = samples;
  at_zero.first[axis] = 0;
  Index3 stride{1, 1, 1};
  stride[axis] = description_.bits.stride(finest_level_in(description_.bits, at_zero))[axis];
  // At full resolution a plane next door would save at most half of the reading, and double what is sent.
  if (samples.stride == Index3{1, 1, 1} && stride[axis] <= 2) return index;
  while (lattice_in(description_.box, stride).empty()) stride[axis] /= 2;
  const Box planes = lattice_in(description_.box, stride).bounds();
  return std::clamp(round_up(index - stride[axis] / 2, stride[axis]), planes.lo[axis], planes.hi[axis] - 1);
}

PlannedBrick BrickTree::brick(const Box& region, const Depth& depth) const {
  Box reach = region;
  for (std::int64_t& end : reach.hi) ++end;
  if (slice_) {
    reach.lo[slice_->axis] = description_.box.lo[slice_->axis];
    reach.hi[slice_->axis] = description_.box.hi[slice_->axis];
  }
  const Lattice samples = intersect(depth.samples, reach);
  return {.samples = samples, .region = region, .level = finest_level_in(description_.bits, samples)};
}

PlannedBrick BrickTree::root() const { return brick(box_, depths_.front()); }

std::vector<PlannedBrick> BrickTree::bricks_in(const Box& region, int depth) const {
  const Depth& layer = depths_[depth];
  std::array<std::vector<std::int64_t>, 3> ends;
  for (int axis = 0; axis < 3; ++axis) ends[axis] = cuts(region, layer.samples.bounds(), layer.span[axis], axis);
  const auto& [xs, ys, zs] = ends;
  std::vector<PlannedBrick> bricks;
  for (std::size_t z = 1; z < zs.size(); ++z) {
    for (std::size_t y = 1; y < ys.size(); ++y) {
      for (std::size_t x = 1; x < xs.size(); ++x) {
        bricks.push_back(brick({{xs[x - 1], ys[y - 1], zs[z - 1]}, {xs[x], ys[y], zs[z]}}, layer));
      }
    }
  }
  return bricks;
}

PlannedBrick BrickTree::thinned(PlannedBrick brick, int depth, int stored_level) const {
  if (brick.level <= stored_level) return brick;
  const Index3 stored = description_.bits.stride(stored_level);
  Index3 stride = brick.samples.stride;
  for (int axis = 0; axis < 3; ++axis) {
    const bool across = slice_ && axis == slice_->axis;
    // Up to the distance between cuts, the brick keeps the samples that it shares with its neighbours.
    if (!across) stride[axis] = std::clamp(stored[axis], stride[axis], depths_[depth].span[axis]);
  }
  const Lattice fewer = lattice_in(brick.samples.bounds(), stride);
  if (!fewer.empty()) brick.samples = fewer;
  if (slice_ && brick.samples.first[slice_->axis] % stored[slice_->axis] != 0) {
    return on_plane(brick, final_plane(stored_level));
  }
  brick.level = finest_level_in(description_.bits, brick.samples);
  return brick;
}

std::int64_t BrickTree::final_plane(int stored_level) const {
  const auto [axis, index] = slice_.value_or(AxisSlice{});
  const std::int64_t plane = index - index % description_.bits.stride(stored_level)[axis];
  return plane < description_.box.lo[axis] ? index : plane;
}

PlannedBrick BrickTree::on_plane(PlannedBrick brick, std::int64_t plane) const {
  brick.samples.first[slice_.value_or(AxisSlice{}).axis] = plane;
  brick.level = finest_level_in(description_.bits, brick.samples);
  return brick;
}

}  // namespace idx
