#pragma once

// A plain value with pure functions, of which only `check` throws. An axis is 0, 1 or 2, and is not checked.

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

  /// Whether `to_world` mixes the axes, so that three lists of coordinates cannot give positions in the world.
  bool is_rotated() const;
  /// A point of the grid's frame, in the world.
  Vector3 world_point(const Vector3& point) const;
  /// The inverse. It is not finite if `to_world` flattens the grid.
  Vector3 grid_point(const Vector3& world) const;
  /// `position` in the world, where it falls along a mirrored axis. A grid that is_rotated keeps its own frame.
  double world_position(int axis, double index) const;

  /// The same grid with its positions multiplied by positive factors, and a `to_world` that takes that back.
  Geometry scaled(const Vector3& factors) const;

  /// Throws ErrorCode::invalid_argument unless this can describe a grid of `size` samples.
  void check(const Index3& size) const;

  bool operator==(const Geometry&) const = default;
};

}  // namespace idx
