#pragma once

// Where a dataset lies in physical space, in the grid's own frame.

#include <memory>
#include <optional>
#include <vector>

#include "idx/space.hpp"
#include "idx/view.hpp"

namespace idx::viewer {

/// Multiplies, or divides, axis by axis.
Vector3 scaled(const Vector3& vector, const Vector3& factors);
Vector3 unscaled(const Vector3& vector, const Vector3& factors);

/// The dataset as it is drawn under a state's exaggeration. Whatever takes a description together with that state's
/// cameras, plane or line needs this one. Readings, plots and exports need the original.
std::shared_ptr<const Description> as_drawn(std::shared_ptr<const Description> description,
                                            const Vector3& exaggeration);

/// Bit 0 of `number` chooses the side in x, bit 1 in y and bit 2 in z.
Vector3 corner_of(const Bounds& bounds, int number);

/// Where a region of bricks is drawn: from its first sample to its neighbour's first, so that regions meet. At the
/// dataset's faces it ends half a sample outside, which is the face of a cell.
Bounds bounds_of(const Description& description, const Box& region);
Bounds bounds_of(const Description& description);

/// The whole cells of a box's samples.
Bounds cell_bounds(const Description& description, const Box& box);

Vector3 position_of(const Description& description, const Index3& sample);
/// The sample whose cell holds the position. Absent outside the dataset.
std::optional<Index3> sample_at(const Description& description, const Vector3& position);
Index3 nearest_sample(const Description& description, const Vector3& position);

/// The corners, in order, of the polygon in which a plane cuts a box. Empty if it does not.
std::vector<Vector3> section_of(const Bounds& bounds, const Plane& plane);

}  // namespace idx::viewer
