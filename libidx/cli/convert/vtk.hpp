#pragma once

// The formats that VTK reads: its own grids, NRRD and MetaImage. Loading VTK takes longer than all of `idx info`, so
// their readers are in a module (vtk/), which is loaded with the first such file.

#include <memory>
#include <string>

#include "convert/grid_file.hpp"

namespace idx::cli {

bool is_vtk_name(const std::string& path);

/// For a path that is_vtk_name. One thread at a time may use these files.
std::unique_ptr<GridFile> open_vtk(const std::string& path);

}  // namespace idx::cli
