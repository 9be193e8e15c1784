#include "convert/arrays/packing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "convert/names.hpp"

namespace idx::cli {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool is_real(ScalarType type) { return type == ScalarType::float32 || type == ScalarType::float64; }

/// Classic NetCDF has only signed integers, and an attribute for those that are not.
ScalarType true_type(const Array& array) {
  using enum ScalarType;
  // Older files say so of bytes by their valid range.
  const std::vector<double> range = array.attributes.numbers("valid_range");
  const bool is_stored_range =
      array.type == int8 && range.size() == 2 && !is_real(array.attributes["valid_range"].type);
  if (is_stored_range && range[0] >= 0 && range[1] > 127) return uint8;
  if (lower_case(array.attributes.text("_Unsigned")) != "true") return array.type;
  switch (array.type) {
    case int8: return uint8;
    case int16: return uint16;
    case int32: return uint32;
    case int64: return uint64;
    default: return array.type;
  }
}

double as_true_type(const Array& array, double stored) {
  return stored < 0 && true_type(array) != array.type
             ? stored + std::ldexp(1, 8 * static_cast<int>(size_of(array.type)))
             : stored;
}

std::optional<Range> valid_range(const Array& array, const Packing& packing) {
  const Attributes& attributes = array.attributes;
  std::vector<double> ends = attributes.numbers("valid_range");
  const auto least = attributes.number("valid_min");
  const auto most = attributes.number("valid_max");
  if (ends.size() != 2 && !least && !most) return std::nullopt;
  const Attribute& given = attributes[ends.size() == 2 ? "valid_range" : least ? "valid_min" : "valid_max"];
  if (ends.size() != 2) ends = {least.value_or(-infinity), most.value_or(infinity)};
  // Many files give real limits for packed integers, and mean the unpacked values.
  if (is_real(given.type) && !is_real(array.type) && (packing.scale != 1 || packing.offset != 0)) {
    for (double& end : ends) end = std::round((end - packing.offset) / packing.scale);
    std::ranges::sort(ends);
  } else {
    for (double& end : ends) end = as_true_type(array, end);
  }
  return ends[0] <= ends[1] ? std::optional(Range{ends[0], ends[1]}) : std::nullopt;
}

/// Such as the text "0,5" or "1.e+20f", which scripts leave behind.
void warn_of_unusable(const Attributes& attributes, Variable& variable) {
  const auto check = [&](const std::string& name, bool usable, const std::string& form) {
    const Attribute& given = attributes[name];
    if (usable || (given.numbers.empty() && attributes.text(name).empty())) return;
    variable.warnings.push_back("has its " + name + " ignored, as that is not " + form);
  };
  for (const char* name : {"scale_factor", "add_offset"}) {
    check(name, attributes.number(name).has_value(), "one number");
  }
  for (const char* name : {"_FillValue", "missing_value"}) {
    check(name, !attributes.numbers(name).empty(), "a number; --fill makes a value NaN");
  }
  const bool ranged = variable.packing.valid.has_value();
  check("valid_range", ranged && attributes.numbers("valid_range").size() == 2, "two rising numbers");
  for (const char* name : {"valid_min", "valid_max"}) {
    check(name, ranged && attributes.number(name), "a number that leaves some values valid");
  }
}

}  // namespace

void describe_values(const Array& array, Variable& variable) {
  const Attributes& attributes = array.attributes;
  variable.field.type = true_type(array);
  for (const char* name : {"Unit", "unit", "Units", "units"}) {
    if (!attributes.text(name).empty()) variable.field.units = attributes.text(name);
  }
  Packing& packing = variable.packing;
  packing.scale = attributes.number("scale_factor").value_or(1);
  packing.offset = attributes.number("add_offset").value_or(0);
  if (!std::isfinite(packing.scale) || !std::isfinite(packing.offset)) {
    variable.obstacle = "has a scale_factor or an add_offset that is not finite";
  }
  // The result has the type of those two, if that holds every stored number.
  const Attribute& factor = attributes[attributes.number("scale_factor") ? "scale_factor" : "add_offset"];
  if (!factor.numbers.empty() && (size_of(array.type) <= 2 || array.type == ScalarType::float32) &&
      is_real(factor.type)) {
    packing.type = factor.type;
  }
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (const double mark : attributes.numbers(name)) packing.missing.push_back(as_true_type(array, mark));
  }
  packing.valid = valid_range(array, packing);
  warn_of_unusable(attributes, variable);
  if (!array.unwritten || attributes.number("_FillValue")) return;
  // Reals such as -999 and 1e36 are marks by custom. An integer, or a real such as 1, may also be a true value.
  if (is_real(array.type) && !(*array.unwritten > -99 && *array.unwritten < 999)) {
    packing.missing.push_back(*array.unwritten);
  } else {
    packing.doubtful = as_true_type(array, *array.unwritten);
  }
}

std::vector<double> unpacked_numbers(Container& container, std::size_t array) {
  const Array& stored = container.arrays()[array];
  Variable variable;
  describe_values(stored, variable);
  const Packing& packing = variable.packing;
  std::vector<double> numbers = container.numbers(array);
  for (double& number : numbers) {
    number = as_true_type(stored, number);
    const bool is_missing = std::ranges::count(packing.missing, number) > 0;
    number = is_missing ? std::numeric_limits<double>::quiet_NaN() : number * packing.scale + packing.offset;
  }
  return numbers;
}

}  // namespace idx::cli
