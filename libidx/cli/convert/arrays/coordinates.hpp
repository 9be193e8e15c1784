#pragma once

// Where an array's samples lie in space and time.

#include <string>

#include "convert/arrays/container.hpp"
#include "convert/grid_file.hpp"

namespace idx::cli {

/// Sets the variable's geometry and the names of its axes, and adds warnings. `roles` has a letter for each dimension.
void describe_space(Container& container, const Array& array, const std::string& roles, Variable& variable);

/// Those of the time dimension. Without one: the one time that the array gives, or a group up to `top`, or none.
std::vector<Moment> moments_of(Container& container, const Array& array, const std::string& roles,
                               const std::string& top);

/// The arrays that the attribute `coordinates` names.
std::vector<std::size_t> auxiliary_coordinates(const Container& container, const Array& array);

}  // namespace idx::cli
