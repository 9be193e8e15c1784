#include "idx/field.hpp"

#include <algorithm>
#include <array>

#include "core/sample.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

constexpr std::array<std::string_view, 10> type_names{"int8",   "uint8", "int16",  "uint16",  "int32",
                                                      "uint32", "int64", "uint64", "float32", "float64"};

}  // namespace

std::string_view to_string(ScalarType type) { return type_names.at(static_cast<std::size_t>(type)); }

ScalarType parse_scalar_type(std::string_view name) {
  const auto index = static_cast<std::size_t>(std::ranges::find(type_names, name) - type_names.begin());
  if (index < type_names.size()) return static_cast<ScalarType>(index);
  std::string message = "unknown type " + in_quotes(name) + "; use one of";
  for (const auto valid : type_names) message.append(" ").append(valid);
  throw Error(ErrorCode::invalid_argument, message);
}

std::size_t size_of(ScalarType type) {
  return with_scalar_type(type, [](auto zero) { return sizeof(zero); });
}

double value_of(const Field& field, const std::byte* sample, int component) {
  return with_scalar_type(field.type, [&]<class T>(T) {
    if (component == value_or_magnitude && field.components > 1) return magnitude<T>(sample, field.components);
    return static_cast<double>(load<T>(sample, std::max(component, 0)));
  });
}

}  // namespace idx
