#pragma once

#include <optional>

#include "idx/description.hpp"

namespace idx::command {

/// The samples that --box, and --level or else --stride, name. Throws idx::Error if they are none or lie outside.
Lattice select_samples(const Description& description, const std::optional<Box>& box, std::optional<int> level,
                       const Index3& stride);

}  // namespace idx::command
