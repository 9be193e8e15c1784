#pragma once

#include <array>
#include <string>

#include "idx/field.hpp"
#include "idx/space.hpp"

namespace idx::viewer {

/// Between the frame in which a dataset is planned and drawn, whose axes are the grid's, and the world, in which the
/// user reads and types positions. It refers to the geometry, and is made where it is needed.
class World {
 public:
  explicit World(const Geometry& geometry);

  /// Whether the grid's axes are not the world's. Rulers then measure along the grid's, and must say so.
  bool turned() const;
  /// Whether a picture of the grid's frame shows the mirror image of the world.
  bool mirrored() const { return determinant_ < 0; }
  bool keeps_lengths() const;
  /// -1 for each axis whose ruler runs against the grid, and otherwise 1.
  Vector3 senses() const;

  Vector3 point(const Vector3& drawn) const { return geometry_.world_point(drawn); }
  Vector3 normal(const Vector3& drawn) const;
  Bounds bounds(const Bounds& drawn) const;
  /// Throws for a map that flattens the grid.
  Vector3 drawn_point(const Vector3& point) const;
  Vector3 drawn_normal(const Vector3& normal) const;

  /// What the ruler along an axis says, and back.
  double coordinate(int axis, double drawn) const { return slope(axis) * drawn + zero(axis); }
  double drawn_coordinate(int axis, double coordinate) const { return (coordinate - zero(axis)) / slope(axis); }
  Range span(int axis, const Bounds& drawn) const;
  /// "x", or "grid x".
  std::string axis_name(int axis) const;

 private:
  double slope(int axis) const;
  double zero(int axis) const { return turned() ? 0 : point({})[axis]; }
  /// At right angles to the other two axes.
  Vector3 across(int axis) const { return cross(steps_[(axis + 1) % 3], steps_[(axis + 2) % 3]); }

  const Geometry& geometry_;
  std::array<Vector3, 3> steps_{along(0), along(1), along(2)};  ///< Where a unit along each axis leads in the world.
  double determinant_ = 1;
};

}  // namespace idx::viewer
