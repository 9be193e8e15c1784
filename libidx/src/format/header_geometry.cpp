#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "format/header_parts.hpp"

namespace idx {
namespace {

/// From sample indices to the world: three rows of four numbers.
using Affine = std::array<double, 12>;
constexpr Affine identity{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};

std::vector<double> parse_reals(std::string_view key, std::string_view value) {
  if (value.size() > 4000) bad_value(key, value, "is too long");
  std::vector<double> numbers;
  for (const std::string_view word : words(value)) {
    const auto number = parse_real(word);
    if (!number || !std::isfinite(*number)) bad_value(key, value, "must be finite numbers, with a decimal point");
    numbers.push_back(*number);
  }
  return numbers;
}

/// Takes the spacing out of the map. What remains is a plain origin, unless it turns or mirrors the grid.
Geometry from_affine(Affine map) {
  // OpenVisus gives sample i the space from i to i + 1.
  Geometry geometry{.centring = Centring::cell};
  bool axis_aligned = true;
  for (int axis = 0; axis < 3; ++axis) {
    const double length = std::hypot(map[axis], map[4 + axis], map[8 + axis]);
    const bool usable = length > 0 && std::isfinite(length);
    if (usable) geometry.spacing[axis] = length;
    for (int at = axis; at < 12; at += 4) {
      map[at] = usable ? map[at] / length : identity[at];
      axis_aligned = axis_aligned && (at == 5 * axis ? map[at] > 0 : map[at] == 0);
    }
  }
  if (axis_aligned) {
    geometry.origin = {map[3], map[7], map[11]};
  } else {
    geometry.to_world = map;
  }
  return geometry;
}

}  // namespace

Geometry parse_physical_box(std::string_view key, std::string_view value, const Box& box) {
  const auto ends = parse_reals(key, value);
  if (ends.size() % 2 != 0) bad_value(key, value, "needs two numbers for each axis");
  // PIDX writes zeros where the simulation set nothing.
  if (std::ranges::all_of(ends, [](double end) { return end == 0; })) return {};
  Affine map = identity;
  for (std::size_t axis = 0; axis < 3 && 2 * axis < ends.size(); ++axis) {
    map[5 * axis] = (ends[2 * axis + 1] - ends[2 * axis]) / static_cast<double>(box.size()[axis]);
    map[4 * axis + 3] = ends[2 * axis] - map[5 * axis] * static_cast<double>(box.lo[axis]);
    if (!std::isfinite(map[4 * axis + 3])) bad_value(key, value, "is too large");
  }
  return from_affine(map);
}

Geometry parse_matrix(std::string_view value) {
  const auto matrix = parse_reals("(logic_to_physic)", value);
  const auto order = static_cast<std::size_t>(std::lround(std::sqrt(matrix.size())));
  if (order < 2 || order * order != matrix.size()) bad_value("(logic_to_physic)", value, "is not a square matrix");
  const std::size_t axes = std::min<std::size_t>(order - 1, 3);
  const double scale = matrix.back() == 0 ? 1 : matrix.back();
  Affine map = identity;
  for (std::size_t row = 0; row < axes; ++row) {
    for (std::size_t column = 0; column < axes; ++column) map[4 * row + column] = matrix[order * row + column] / scale;
    map[4 * row + 3] = matrix[order * row + order - 1] / scale;
  }
  if (!std::ranges::all_of(map, [](double number) { return std::isfinite(number); })) {
    bad_value("(logic_to_physic)", value, "is too large");
  }
  return from_affine(map);
}

}  // namespace idx
