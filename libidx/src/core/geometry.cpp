#include "idx/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "idx/error.hpp"

namespace idx {
namespace {

double line_of_sample_zero(Centring centring) { return centring == Centring::cell ? 0.5 : 0.0; }

bool all_finite(const auto& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace

double Geometry::position(int axis, double index) const {
  const double line = index + line_of_sample_zero(centring);
  const auto& lines = coordinates[axis];
  if (lines.size() < 2) return (lines.empty() ? origin[axis] : lines[0]) + line * spacing[axis];
  const double below = std::fmax(0, std::fmin(std::floor(line), static_cast<double>(lines.size() - 2)));
  const auto at = static_cast<std::size_t>(below);
  return std::lerp(lines[at], lines[at + 1], line - below);
}

double Geometry::index(int axis, double position) const {
  const double shift = line_of_sample_zero(centring);
  const auto& lines = coordinates[axis];
  if (lines.size() < 2) return (position - (lines.empty() ? origin[axis] : lines[0])) / spacing[axis] - shift;
  const auto below = std::upper_bound(lines.begin() + 1, lines.end() - 1, position) - 1;
  return static_cast<double>(below - lines.begin()) + (position - below[0]) / (below[1] - below[0]) - shift;
}

void Geometry::check(const Index3& size) const {
  const auto refuse = [](const std::string& reason) { throw Error(ErrorCode::invalid_argument, reason); };
  if (!all_finite(origin) || (to_world && !all_finite(*to_world))) refuse("the geometry's origin must be finite");
  if (!all_finite(spacing) || std::ranges::min(spacing) <= 0) refuse("the spacing must be positive and finite");
  for (int axis = 0; axis < 3; ++axis) {
    const auto& lines = coordinates[axis];
    if (lines.empty()) continue;
    const std::string name = std::string("the ") + "xyz"[axis] + " coordinates";
    const std::int64_t needed = size[axis] + (centring == Centring::cell ? 1 : 0);
    if (std::ssize(lines) != needed) {
      refuse(name + " number " + std::to_string(lines.size()) + ", but the grid needs " + std::to_string(needed));
    }
    if (!all_finite(lines) || std::ranges::adjacent_find(lines, std::greater_equal{}) != lines.end()) {
      refuse(name + " must be finite and rising");
    }
  }
}

}  // namespace idx
