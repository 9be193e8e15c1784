#pragma once

// The point and cell arrays of VTK's images and rectilinear grids.

#include <functional>
#include <memory>

#include "convert/grid_file.hpp"

class vtkDataSet;

namespace idx::cli {

/// VTK's box of points: the first and the last index on each axis.
using Extent = std::array<int, 6>;

struct ArrayName {
  Centring centring = Centring::node;
  std::string name{};
};

/// Gives a data set that has this array on at least this extent. It lasts until the next call.
using LoadExtent = std::function<vtkDataSet&(const ArrayName&, const Extent&)>;

/// `grid` has the whole extent, and `corner` has all arrays on some of it.
std::unique_ptr<GridFile> open_data_set(vtkDataSet& grid, vtkDataSet& corner, LoadExtent load);

}  // namespace idx::cli
