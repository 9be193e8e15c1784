#pragma once

#include <optional>

#include "idx/view.hpp"

namespace idx {

/// Throws unless the dataset has samples, and the slice, if there is one, passes through them.
void check_shape(const Description& description, const std::optional<AxisSlice>& slice);

/// Throws, naming the cause, unless the view can be planned.
void check_view(const Description& description, const View& view);

}  // namespace idx
