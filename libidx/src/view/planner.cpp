#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

#include "idx/view.hpp"
#include "view/brick_tree.hpp"
#include "view/check_view.hpp"
#include "view/frustum.hpp"
#include "view/read_cost.hpp"
#include "view/space.hpp"

namespace idx {
namespace {

/// Bounds the planner's time and the plan's size where bricks are tiny or the budget is vast.
constexpr std::size_t most_bricks = 32768;

/// A slice's own plane may lie in the finest blocks however coarse the picture is. It is read only if those blocks
/// hold at most this many byte budgets: with the default one, the plane of a float32 grid of about 4096^3.
constexpr double most_budgets_read_for_plane = 8;

/// The widest physical gap between the brick's samples on one axis, or between them and the dataset's faces.
double widest_gap(const Description& description, const Lattice& samples, int axis) {
  const Geometry& geometry = description.geometry;
  if (geometry.coordinates[axis].empty()) return geometry.spacing[axis] * static_cast<double>(samples.stride[axis]);
  const auto position = [&](std::int64_t i) {
    const std::int64_t index = samples.first[axis] + i * samples.stride[axis];
    const Box& box = description.box;
    return geometry.position(axis, static_cast<double>(std::clamp(index, box.lo[axis], box.hi[axis] - 1)));
  };
  double widest = 0;
  for (std::int64_t i = 0; i <= samples.count[axis]; ++i) widest = std::max(widest, position(i) - position(i - 1));
  return widest;
}

bool crosses(const Plane& plane, const Bounds& bounds) {
  const Vector3 normal = normalized(plane.normal);
  double least = 0;
  double most = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double a = normal[axis] * (bounds.lo[axis] - plane.point[axis]);
    const double b = normal[axis] * (bounds.hi[axis] - plane.point[axis]);
    least += std::min(a, b);
    most += std::max(a, b);
  }
  return least <= 0 && 0 <= most;
}

class Planner {
 public:
  Planner(const Description& description, const View& view, const RangeLookup& ranges, const LevelLookup& levels)
      : description_(description),
        view_(view),
        ranges_(ranges),
        levels_(levels),
        tree_(description, view.slice),
        frustum_(view),
        sample_bytes_(resolve_field(description, view.field).sample_bytes()) {}

  ViewPlan plan() {
    const PlannedBrick root = as_stored(tree_.root(), 0);
    if (!visible(root)) return {};
    add(root, 0);
    const bool fine_enough = refine();
    const bool on_plane = move_to_plane();
    return {.bricks = in_sending_order(), .held_by_budget = !fine_enough || !on_plane};
  }

 private:
  struct Node {
    PlannedBrick brick;
    int depth;
    double off_centre;
  };

  /// A leaf that is too coarse. The largest error ranks highest, and among equals the oldest, which is the coarsest.
  struct Candidate {
    double error;
    int node;

    bool operator<(const Candidate& other) const {
      return error != other.error ? error < other.error : node > other.node;
    }
  };

  Bounds bounds(const PlannedBrick& brick) const { return drawn_bounds(description_, brick.region, view_.slice); }

  std::uint64_t bytes(const PlannedBrick& brick) const {
    return static_cast<std::uint64_t>(brick.samples.volume()) * sample_bytes_;
  }

  bool transparent(Box region) const {
    if (view_.slice || view_.plane || !view_.visible_values || !ranges_) return false;
    // Values are interpolated towards the samples next door, and may pass through visible ones on the way.
    for (int axis = 0; axis < 3; ++axis) {
      --region.lo[axis];
      ++region.hi[axis];
    }
    const std::optional<RegionRange> known = ranges_(intersect(region, description_.box));
    return known && !known->has_nan && (view_.visible_values->empty() || !known->range.overlaps(*view_.visible_values));
  }

  bool visible(const PlannedBrick& brick) const {
    return frustum_.touches(bounds(brick)) && !cropped_off(brick.region) &&
           (!view_.plane || crosses(*view_.plane, bounds(brick))) && !transparent(brick.region);
  }

  bool cropped_off(const Box& region) const { return view_.crop && intersect(region, *view_.crop).empty(); }

  int stored_level(const Box& region) const {
    const int finest = description_.bits.finest_level();
    return levels_ ? std::clamp(levels_(region), 0, finest) : finest;
  }

  PlannedBrick as_stored(const PlannedBrick& brick, int depth) const {
    const PlannedBrick thinned = tree_.thinned(brick, depth, stored_level(brick.region));
    return view_.slice && is_gap(brick.region) ? tree_.on_plane(thinned, view_.slice->index) : thinned;
  }

  /// Where nothing is stored, no other plane covers the slice's, and none may be shown in its place.
  bool is_gap(const Box& region) const { return levels_ && levels_(region) < 0; }

  /// The most pixels that a sample covers, on the axes that have finer samples to offer.
  double screen_error(const PlannedBrick& brick) const {
    const Index3 stored = description_.bits.stride(stored_level(brick.region));
    double gap = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (brick.samples.stride[axis] > stored[axis]) gap = std::max(gap, widest_gap(description_, brick.samples, axis));
    }
    return gap > 0 ? gap / frustum_.smallest_pixel(bounds(brick)) : 0;
  }

  void rank(int node) {
    if (nodes_[node].depth >= tree_.finest_depth()) return;
    const double error = screen_error(nodes_[node].brick);
    if (error > view_.pixel_error) too_coarse_.push({error, node});
  }

  void add(const PlannedBrick& brick, int depth) {
    nodes_.push_back({brick, depth, frustum_.off_centre(bounds(brick).centre())});
    bytes_ += bytes(brick);
    rank(static_cast<int>(nodes_.size()) - 1);
  }

  bool fits_budget(const std::vector<PlannedBrick>& more) const {
    std::uint64_t total = bytes_;
    for (const PlannedBrick& brick : more) total += bytes(brick);
    return more.empty() || (total <= view_.byte_budget && nodes_.size() + more.size() <= most_bricks);
  }

  /// False if the budget ran out. It stops there, so that no brick is split while a worse one stays.
  bool refine() {
    while (!too_coarse_.empty()) {
      const int parent = too_coarse_.top().node;
      too_coarse_.pop();
      const int depth = nodes_[parent].depth + 1;
      std::vector<PlannedBrick> children = tree_.bricks_in(nodes_[parent].brick.region, depth);
      std::erase_if(children, [&](const PlannedBrick& child) { return !visible(child); });
      for (PlannedBrick& child : children) child = as_stored(child, depth);
      if (children.size() == 1 && children.front().samples == nodes_[parent].brick.samples) {
        // This depth has only samples to offer that are not stored.
        nodes_[parent].depth = depth;
        rank(parent);
        continue;
      }
      if (!fits_budget(children)) return false;
      nodes_[parent].brick.leaf = false;
      for (PlannedBrick& child : children) {
        child.parent = parent;
        add(child, depth);
      }
    }
    return true;
  }

  /// Gives every leaf that is off the slice's plane a child on it, or none: a patchwork of planes would mislead.
  bool move_to_plane() {
    if (!view_.slice) return true;
    const int axis = view_.slice->axis;
    std::vector<PlannedBrick> children;
    double stored_samples = 0;
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      const PlannedBrick& brick = nodes_[node].brick;
      if (!brick.leaf || is_gap(brick.region)) continue;
      const std::int64_t plane = tree_.final_plane(stored_level(brick.region));
      if (brick.samples.first[axis] == plane) continue;
      children.push_back(tree_.on_plane(brick, plane));
      children.back().parent = node;
      stored_samples += stored_samples_under(description_, children.back(), axis);
    }
    const double allowance = most_budgets_read_for_plane * static_cast<double>(view_.byte_budget);
    if (!fits_budget(children) || stored_samples * static_cast<double>(sample_bytes_) > allowance) return false;
    for (const PlannedBrick& child : children) {
      nodes_[child.parent].brick.leaf = false;
      add(child, tree_.finest_depth() + 1);
    }
    return true;
  }

  std::vector<PlannedBrick> in_sending_order() const {
    std::vector<int> order(nodes_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](int node) { return std::pair(nodes_[node].depth, nodes_[node].off_centre); });
    std::vector<int> place(nodes_.size());
    std::vector<PlannedBrick> bricks;
    for (const int node : order) {
      place[node] = static_cast<int>(bricks.size());
      PlannedBrick& brick = bricks.emplace_back(nodes_[node].brick);
      if (brick.parent >= 0) brick.parent = place[brick.parent];
    }
    return bricks;
  }

  const Description& description_;
  const View& view_;
  const RangeLookup& ranges_;
  const LevelLookup& levels_;
  BrickTree tree_;
  Frustum frustum_;
  std::uint64_t sample_bytes_;
  std::vector<Node> nodes_;
  std::priority_queue<Candidate> too_coarse_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

ViewPlan plan_view(const Description& description, const View& view, const RangeLookup& ranges,
                   const LevelLookup& levels) {
  check_view(description, view);
  if (view.exaggeration == Vector3{1, 1, 1}) return Planner(description, view, ranges, levels).plan();
  Description drawn = description;
  drawn.geometry = description.geometry.scaled(view.exaggeration);
  return Planner(drawn, view, ranges, levels).plan();
}

}  // namespace idx
