#pragma once

// Refusing what a caller asks for.

#include <string>

#include "core/text.hpp"
#include "idx/error.hpp"
#include "idx/field.hpp"

namespace idx {

[[noreturn]] inline void refuse(const std::string& reason) { throw Error(ErrorCode::invalid_argument, reason); }

/// Throws unless `component` is one of the field's, or value_or_magnitude.
inline void check_component(const Field& field, int component) {
  if (component >= value_or_magnitude && component < field.components) return;
  refuse("the field " + in_quotes(field.name) + " has no component " + std::to_string(component) +
         "; choose one from 0 to " + std::to_string(field.components - 1));
}

}  // namespace idx
