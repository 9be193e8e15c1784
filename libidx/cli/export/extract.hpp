#pragma once

// The samples that an export takes, as a grid of their own.

#include <map>
#include <string>
#include <vector>

#include "idx/description.hpp"
#include "idx/read.hpp"

namespace idx::command {

struct Extract {
  Field field;
  StepEntry step;
  Index3 count{};
  Geometry geometry;  ///< In which the first sample is number 0.
  /// The step's, of which time_units and calendar say what its time means.
  std::map<std::string, std::string> attributes{};
};

/// Throws, naming the cause, if the request cannot be read.
Extract extract_of(const Description& description, const ReadRequest& request);

/// The geometry of `samples`, counted from the first of them. Cells that are taken at a stride no longer touch, so
/// they become nodes at their centres.
Geometry geometry_of(const Geometry& whole, const Lattice& samples);

/// Where the samples lie along an axis, and where the grid lines do: one more, for cells. Both are as
/// Geometry::world_position gives them.
std::vector<double> sample_positions(const Extract& extract, int axis);
std::vector<double> grid_lines(const Extract& extract, int axis);

}  // namespace idx::command
