#pragma once

// A slow and plain model of what a plan must be. It projects single points, and shares no code with the planner.

#include <cstdint>
#include <optional>
#include <string>

#include "idx/view.hpp"

namespace idx::test {

/// Step 0 of a float32 field "f", with blocks of 2^15 samples. An empty `bits` stands for the covering template.
Description description_of(const Box& box, const std::string& bits = "");

/// An 800x600 view of "f" through the default camera.
View view_of(const Description& description, const std::optional<AxisSlice>& slice = {}, double zoom = 1);

std::uint64_t bytes_of(const ViewPlan& plan);

/// The deepest brick whose region holds the sample, or null.
const PlannedBrick* finest_brick_at(const ViewPlan& plan, const Index3& sample);

Vector3 position_of(const Description& description, const Vector3& index);

struct Projection {
  bool in_picture = false;
  double pixel = 0;  ///< A pixel's physical size at the point.
};

Projection project(const View& view, const Vector3& point);

/// These give the first fault that they find, or nothing.
/// Parents, regions, sizes, shared boundaries, levels, planes and the budget.
std::string structure_fault(const Description& description, const View& view, const ViewPlan& plan);
/// A sample in the picture needs a leaf, and unless the budget prevents it, one within the pixel error.
std::string coverage_fault(const Description& description, const View& view, const ViewPlan& plan,
                           const Index3& sample);
/// The brick's region, a cell larger on all sides, must reach into the picture.
std::string culling_fault(const Description& description, const View& view, const PlannedBrick& brick);

}  // namespace idx::test
