#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "idx/box.hpp"

namespace idx {

using Vector3 = std::array<double, 3>;

enum class Centring : std::uint8_t {
  node,  ///< Sample i lies on grid line i.
  cell,  ///< Sample i lies midway between grid lines i and i + 1.
};

/// Where the samples lie. Positions are in the grid's own frame, whose axes are the grid's; so are cameras.
struct Geometry {
  Vector3 origin{0, 0, 0};   ///< Where grid line 0 lies.
  Vector3 spacing{1, 1, 1};  ///< Positive.
  /// For a stretched axis, its grid lines in rising order: one for each node, or one more than there are cells.
  /// Where a list is empty, the origin and the spacing hold.
  std::array<std::vector<double>, 3> coordinates{};
  Centring centring = Centring::node;
  /// For a rotated, mirrored or sheared grid: the map from its frame to the world, three rows of four numbers.
  std::optional<std::array<double, 12>> to_world{};

  /// Where sample `index` lies along `axis`. Fractions interpolate, and indices past the ends extrapolate.
  double position(int axis, double index) const;
  /// The inverse of position.
  double index(int axis, double position) const;

  /// Throws unless this can describe a grid of `size` samples.
  void check(const Index3& size) const;

  bool operator==(const Geometry&) const = default;
};

}  // namespace idx
