#pragma once

// Which of an array's dimensions is which. Its roles are a letter for each, the slowest first: x, y, z, t for time,
// c for components, and `no_role`.

#include <optional>
#include <string>
#include <vector>

#include "convert/arrays/container.hpp"

namespace idx::cli {

inline constexpr char no_role = '-';

/// A name for a dimension that is sure to be given this role.
std::string name_of_role(char role);

char role_of_name(const std::string& name);
/// By the attributes of the CF conventions, or else by the name.
char role_of_coordinates(const Array& coordinates);

/// Plain HDF5 files often keep lists named x, y, z and time beside their arrays, with nothing to tie them together.
std::optional<std::size_t> list_beside(const Container& container, const Array& array, char role);

struct Roles {
  std::string letters{};  ///< Only dimensions of length 1 have no role, unless there is an obstacle.
  std::string obstacle{};
  std::vector<std::string> warnings{};
};

/// Takes the one of `axes` that has a letter for each dimension. Otherwise it goes by the dimensions' coordinates and
/// names, and gives the rest x, y and z, from the fastest on.
Roles roles_of(const Container& container, const Array& array, const std::vector<std::string>& axes);

}  // namespace idx::cli
