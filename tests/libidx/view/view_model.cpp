#include "view_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <set>
#include <vector>

namespace idx::test {
namespace {

Vector3 as_real(const Index3& index) {
  return {static_cast<double>(index[0]), static_cast<double>(index[1]), static_cast<double>(index[2])};
}

Vector3 mix(const Vector3& a, double s, const Vector3& b, double t) {
  return {s * a[0] + t * b[0], s * a[1] + t * b[1], s * a[2] + t * b[2]};
}

double inner(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector3 unit(const Vector3& v) { return mix(v, 1 / std::sqrt(inner(v, v)), v, 0); }

/// A point in the camera's frame, and half the picture's height at its depth.
struct Seen {
  double x;
  double y;
  double half_height;
};

Seen see(const Camera& camera, const Vector3& point) {
  const Vector3 f = unit(mix(camera.focal_point, 1, camera.position, -1));
  const Vector3 u = unit(mix(camera.up, 1, f, -inner(camera.up, f)));
  const Vector3 r{f[1] * u[2] - f[2] * u[1], f[2] * u[0] - f[0] * u[2], f[0] * u[1] - f[1] * u[0]};
  const Vector3 offset = mix(point, 1, camera.position, -1);
  const double slope = std::tan(camera.view_angle / 2 * std::numbers::pi / 180);
  return {inner(offset, r), inner(offset, u), camera.parallel ? camera.parallel_scale : slope * inner(offset, f)};
}

/// Positive on the picture's side of its left, right, bottom or top edge.
double clearance(const View& view, const Vector3& point, int edge) {
  const Seen seen = see(view.camera, point);
  const double sign = edge % 2 == 0 ? 1 : -1;
  return edge < 2 ? seen.half_height * view.width / view.height + sign * seen.x : seen.half_height + sign * seen.y;
}

/// The part of a convex polygon that is on the picture's side of an edge.
std::vector<Vector3> clip(const View& view, const std::vector<Vector3>& points, int edge) {
  std::vector<Vector3> kept;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Vector3& from = points[i];
    const Vector3& to = points[(i + 1) % points.size()];
    const double a = clearance(view, from, edge);
    const double b = clearance(view, to, edge);
    if (a >= 0) kept.push_back(from);
    if ((a >= 0) != (b >= 0)) kept.push_back(mix(from, b / (b - a), to, a / (a - b)));
  }
  return kept;
}

std::string fault(const PlannedBrick& brick, const std::string& what) {
  return "the brick of " + to_string(brick.region) + " at stride " + to_string(brick.samples.stride) + " " + what;
}

/// Each digit of an address comes from one coordinate, so the first two samples on each axis show the finest level.
int level_by_address(const Template& bits, const Lattice& samples) {
  int level = 0;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t i = 0; i < std::min<std::int64_t>(2, samples.count[axis]); ++i) {
      Index3 sample = samples.first;
      sample[axis] += i * samples.stride[axis];
      level = std::max(level, static_cast<int>(std::bit_width(bits.hz_address(sample))));
    }
  }
  return level;
}

std::string samples_fault(const Description& description, const View& view, const PlannedBrick& brick) {
  const Lattice& samples = brick.samples;
  if (samples.empty() || !description.box.contains(samples.bounds())) return "has no samples, or some outside";
  if (std::ranges::max(samples.count) > (view.slice ? 129 : 33)) return "is too large";
  if (brick.level != level_by_address(description.bits, samples)) return "has the wrong level";
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t stride = samples.stride[axis];
    const std::int64_t first = samples.first[axis];
    const std::int64_t last = samples.bounds().hi[axis] - 1;
    const auto [lo, hi] = std::pair(brick.region.lo[axis], brick.region.hi[axis]);
    if (view.slice && view.slice->axis == axis) {
      if (first != last || lo != view.slice->index || hi != lo + 1) return "is not flat";
      continue;
    }
    if (!std::has_single_bit(static_cast<std::uint64_t>(stride)) || first % stride != 0) return "is not aligned";
    if (lo == description.box.lo[axis] ? first - lo >= stride : first != lo) return "starts late";
    if (hi == description.box.hi[axis] ? hi - 1 - last >= stride : last != hi) return "does not reach its neighbour";
  }
  return "";
}

std::string family_fault(const ViewPlan& plan, std::size_t index) {
  const PlannedBrick& brick = plan.bricks[index];
  if (index == 0) return brick.parent == -1 && brick.samples.volume() <= 33 * 33 * 33 ? "" : "is no proper root";
  if (brick.parent < 0 || brick.parent >= static_cast<int>(index)) return "comes before its parent";
  const PlannedBrick& parent = plan.bricks[brick.parent];
  if (parent.leaf || !parent.region.contains(brick.region)) return "does not belong to its parent";
  for (std::size_t other = 0; other < index; ++other) {
    const PlannedBrick& sibling = plan.bricks[other];
    if (sibling.parent == brick.parent && !intersect(sibling.region, brick.region).empty()) return "overlaps a sibling";
  }
  const Index3& before = plan.bricks[index - 1].samples.stride;
  const bool same_region_child = parent.samples.stride == brick.samples.stride;
  for (int axis = 0; axis < 3; ++axis) {
    if (brick.samples.stride[axis] > before[axis] && !same_region_child) return "comes after a finer one";
  }
  return "";
}

}  // namespace

Description description_of(const Box& box, const std::string& bits) {
  return {.box = box,
          .bits = bits.empty() ? Template::covering(box.hi) : Template(bits),
          .fields = {{.name = "f"}},
          .steps = {{.number = 0}},
          .bits_per_block = 15};
}

View view_of(const Description& description, const std::optional<AxisSlice>& slice, double zoom) {
  return {.field = "f",
          .camera = default_camera(description, slice, 800.0 / 600, zoom),
          .width = 800,
          .height = 600,
          .slice = slice};
}

std::uint64_t bytes_of(const ViewPlan& plan) {
  std::uint64_t bytes = 0;
  for (const PlannedBrick& brick : plan.bricks) bytes += sizeof(float) * brick.samples.volume();
  return bytes;
}

const PlannedBrick* finest_brick_at(const ViewPlan& plan, const Index3& sample) {
  const auto found = std::find_if(plan.bricks.rbegin(), plan.bricks.rend(),
                                  [&](const PlannedBrick& brick) { return brick.region.contains(sample); });
  return found == plan.bricks.rend() ? nullptr : &*found;
}

Vector3 position_of(const Description& description, const Vector3& index) {
  const Geometry& geometry = description.geometry;
  return {geometry.position(0, index[0]), geometry.position(1, index[1]), geometry.position(2, index[2])};
}

Projection project(const View& view, const Vector3& point) {
  const Seen seen = see(view.camera, point);
  const double pixel = 2 * seen.half_height / view.height;
  return {std::abs(seen.x) < pixel * view.width / 2 && std::abs(seen.y) < seen.half_height, pixel};
}

std::string structure_fault(const Description& description, const View& view, const ViewPlan& plan) {
  if (plan.bricks.size() > 1 && bytes_of(plan) > view.byte_budget) return "the plan is over budget";
  std::set<Lattice> names;
  for (std::size_t index = 0; index < plan.bricks.size(); ++index) {
    const PlannedBrick& brick = plan.bricks[index];
    for (const std::string& what : {samples_fault(description, view, brick), family_fault(plan, index)}) {
      if (!what.empty()) return fault(brick, what);
    }
    if (!names.insert(brick.samples).second) return fault(brick, "is planned twice");
    const bool off_plane = view.slice && brick.samples.first[view.slice->axis] != view.slice->index;
    if (brick.leaf && off_plane && !plan.held_by_budget) return fault(brick, "is final, but off the plane");
  }
  return "";
}

std::string coverage_fault(const Description& description, const View& view, const ViewPlan& plan,
                           const Index3& sample) {
  const Projection projection = project(view, position_of(description, as_real(sample)));
  if (!projection.in_picture) return "";
  const PlannedBrick* brick = finest_brick_at(plan, sample);
  if (brick == nullptr || !brick->leaf) return "no leaf shows the sample " + to_string(sample);
  for (int axis = 0; axis < 3 && !plan.held_by_budget; ++axis) {
    const std::int64_t stride = brick->samples.stride[axis];
    const std::int64_t before = std::max(sample[axis] - sample[axis] % stride, description.box.lo[axis]);
    const std::int64_t after = std::min(sample[axis] - sample[axis] % stride + stride, description.box.hi[axis] - 1);
    const double gap = description.geometry.position(axis, static_cast<double>(after)) -
                       description.geometry.position(axis, static_cast<double>(before));
    if (stride > 1 && gap > 1.000001 * view.pixel_error * projection.pixel) return fault(*brick, "is too coarse");
  }
  return "";
}

std::string culling_fault(const Description& description, const View& view, const PlannedBrick& brick) {
  // The frustum is endless, so if it reaches into a box it also passes through one of the faces.
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    std::vector<Vector3> polygon;
    for (const int corner : {0, 1, 3, 2}) {
      Index3 index{};
      const auto pick = [&](int on, bool high) {
        index[on] = high ? brick.region.hi[on] + 1 : brick.region.lo[on] - 1;
      };
      pick(axis, face % 2 == 1);
      pick((axis + 1) % 3, corner % 2 == 1);
      pick((axis + 2) % 3, corner / 2 == 1);
      polygon.push_back(position_of(description, as_real(index)));
    }
    for (int edge = 0; edge < 4; ++edge) polygon = clip(view, polygon, edge);
    if (!polygon.empty()) return "";
  }
  return fault(brick, "is outside the picture");
}

}  // namespace idx::test
