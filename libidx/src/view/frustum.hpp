#pragma once

#include <vector>

#include "idx/view.hpp"
#include "view/space.hpp"

namespace idx {

/// The space that a view shows: an endless pyramid in front of a perspective camera, or a prism that is endless both
/// ways for a parallel one. Near and far planes are the renderer's business.
class Frustum {
 public:
  /// For a view that check_view accepts.
  explicit Frustum(const View& view);

  bool touches(const Bounds& bounds) const;

  /// No pixel that shows a part of `bounds` is smaller than this, in physical units. 0 if the eye is inside.
  double smallest_pixel(const Bounds& bounds) const;

  /// Grows with the distance between the point's image and the middle of the picture.
  double off_centre(const Vector3& point) const;

 private:
  /// The points p, relative to the eye, with dot(normal, p) <= limit.
  struct HalfSpace {
    Vector3 normal;
    double limit;
  };

  void find_half_spaces(const std::vector<Vector3>& corners, const std::vector<Vector3>& rays);
  double least_along(const Vector3& direction, const Bounds& bounds) const;

  Vector3 eye_;
  Vector3 forward_;
  Vector3 right_;
  Vector3 up_;
  bool parallel_;
  double pixel_ = 0;          ///< In perspective, at a depth of 1.
  double corner_cosine_ = 1;  ///< Of the angle between the middle of the picture and its corners.
  std::vector<HalfSpace> half_spaces_;
};

/// Half the picture's height at a depth of 1 before a perspective camera.
double half_height_per_depth(const Camera& camera);

}  // namespace idx
