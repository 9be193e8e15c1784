#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "idx/description.hpp"

namespace idx {

/// One number from each sample of a stored field.
struct Operand {
  int field = 0;  ///< In the description.
  int component = value_or_magnitude;

  bool operator==(const Operand&) const = default;
};

/// An expression whose references to fields, which can have any name, have been replaced by plain variables.
struct Formula {
  std::string text;
  std::vector<Operand> operands;  ///< At least one.

  static std::string variable(std::size_t operand) { return "v" + std::to_string(operand); }
};

/// Finds the references `name`, `"any name"`, `name[component]` and `mag(name)`. It leaves all other syntax unchecked.
Formula bind_fields(const Description& description, std::string_view expression);

[[noreturn]] void refuse_expression(std::string_view expression, const std::string& reason);

}  // namespace idx
