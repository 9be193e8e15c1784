#include <algorithm>
#include <cmath>

#include "idx/error.hpp"
#include "idx/probe.hpp"
#include "view/space.hpp"

namespace idx {
namespace {

/// The fractions of the way between which the line lies inside the bounds.
Range part_inside(const Bounds& bounds, const Vector3& from, const Vector3& to) {
  Range part{0, 1};
  for (int axis = 0; axis < 3; ++axis) {
    const double run = to[axis] - from[axis];
    if (run == 0) {
      if (from[axis] < bounds.lo[axis] || from[axis] > bounds.hi[axis]) return {};
      continue;
    }
    const double a = (bounds.lo[axis] - from[axis]) / run;
    const double b = (bounds.hi[axis] - from[axis]) / run;
    part = {std::max(part.min, std::min(a, b)), std::min(part.max, std::max(a, b))};
  }
  return part;
}

class Line {
 public:
  Line(const Description& description, const Vector3& from, const Vector3& to)
      : description_(description), from_(from), to_(to) {}

  Index3 nearest(double fraction) const {
    Index3 sample{};
    for (int axis = 0; axis < 3; ++axis) {
      const double index = description_.geometry.index(axis, std::lerp(from_[axis], to_[axis], fraction));
      sample[axis] =
          std::clamp<std::int64_t>(std::llround(index), description_.box.lo[axis], description_.box.hi[axis] - 1);
    }
    return sample;
  }

  /// Where the line crosses a plane of samples.
  double fraction_at(int axis, std::int64_t index) const {
    return (description_.geometry.position(axis, static_cast<double>(index)) - from_[axis]) / (to_[axis] - from_[axis]);
  }

 private:
  const Description& description_;
  Vector3 from_;
  Vector3 to_;
};

}  // namespace

std::vector<Index3> samples_along(const Description& description, const Vector3& from, const Vector3& to,
                                  std::int64_t most) {
  if (!std::isfinite(length(to - from))) throw Error(ErrorCode::invalid_argument, "the line's ends must be finite");
  if (most < 2 || most > most_probe_values) {
    throw Error(ErrorCode::invalid_argument, "a line has from 2 to " + std::to_string(most_probe_values) + " points");
  }
  const Range part = part_inside(drawn_bounds(description, description.box, std::nullopt), from, to);
  if (part.empty() || description.box.empty()) return {};

  // One sample from each plane across the axis on which the line passes the most.
  const Line line(description, from, to);
  const Index3 first = line.nearest(part.min);
  const Index3 last = line.nearest(part.max);
  int axis = 0;
  for (const int other : {1, 2}) {
    if (std::abs(last[other] - first[other]) > std::abs(last[axis] - first[axis])) axis = other;
  }
  const std::int64_t run = last[axis] - first[axis];
  if (run == 0) return {first};
  const std::int64_t gaps = std::min(std::abs(run), most - 1);
  std::vector<Index3> samples;
  for (std::int64_t i = 0; i <= gaps; ++i) {
    const std::int64_t index = first[axis] + run / gaps * i + run % gaps * i / gaps;
    samples.push_back(line.nearest(std::clamp(line.fraction_at(axis, index), part.min, part.max)));
    samples.back()[axis] = index;
  }
  return samples;
}

}  // namespace idx
