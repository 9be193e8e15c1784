#pragma once

// Calling VTK, whose readers tell of a failure by printing it, and carry on.

#include <functional>
#include <optional>

#include "idx/field.hpp"

namespace idx::cli {

/// Runs `work` with nothing printed, and throws the first error or warning of VTK or MetaIO. Warnings count, since a
/// file that ends early gives no more than that.
void call_vtk(const std::function<void()>& work);

/// Nothing for bits and text.
std::optional<ScalarType> scalar_type_from_vtk(int type);

}  // namespace idx::cli
