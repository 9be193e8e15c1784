#pragma once

// The arrays of a container, seen as variables on grids.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "convert/arrays/container.hpp"
#include "convert/grid_file.hpp"

namespace idx::cli {

struct ArrayView {
  Variable variable{};
  std::string roles{};                 ///< A letter for each dimension.
  std::optional<std::size_t> array{};  ///< Nothing for a float64 that is `constant` everywhere.
  double constant = 0;
};

/// A view with the path, the stored type and all that follows from the roles: the size, the components, the order and
/// the chunks.
ArrayView view_of(const Array& array, const std::string& roles);

/// By the CF conventions and the customs of HDF5 files. `axes` are the values of --axes.
std::vector<ArrayView> conventional_views(Container& container, const std::vector<std::string>& axes);

bool is_openpmd(const Container& container);
std::vector<ArrayView> openpmd_views(const Container& container, const std::vector<std::string>& axes);

/// Picks the convention.
std::unique_ptr<GridFile> open_views(std::unique_ptr<Container> container, const std::vector<std::string>& axes);

}  // namespace idx::cli
