#pragma once

#include "convert/arrays/container.hpp"
#include "convert/grid_file.hpp"

namespace idx::cli {

/// What the attributes of the CF conventions say of an array's values: it sets the type, the units and the packing.
void describe_values(const Array& array, Variable& variable);

/// The values of a small array, unpacked.
std::vector<double> unpacked_numbers(Container& container, std::size_t array);

}  // namespace idx::cli
