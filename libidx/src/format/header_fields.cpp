#include <cmath>
#include <set>

#include "core/text.hpp"
#include "format/header_parts.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

/// The non-empty parts between those of the `separators` that stand outside round brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size()) {
      if (text[at] == '(') ++depth;
      if (text[at] == ')' && depth > 0) --depth;
      if (depth > 0 || separators.find(text[at]) == std::string_view::npos) continue;
    }
    if (const auto part = trim(text.substr(start, at - start)); !part.empty()) parts.push_back(part);
    if (std::ssize(parts) > limits::fields) {
      throw Error(ErrorCode::unsupported,
                  "(fields) is past the limit of " + std::to_string(limits::fields) + " entries");
    }
    start = at + 1;
  }
  if (depth > 0) bad_value("(fields)", text, "has a bracket that is not closed");
  return parts;
}

/// "float32", "float32[3]" or "3*float32".
void parse_type(std::string_view text, Field& field) {
  std::string_view name = text;
  std::string_view count = "1";
  if (const auto star = text.find('*'); star != std::string_view::npos) {
    count = text.substr(0, star);
    name = text.substr(star + 1);
  } else if (const auto bracket = text.find('['); bracket != std::string_view::npos && text.ends_with(']')) {
    count = text.substr(bracket + 1, text.size() - bracket - 2);
    name = text.substr(0, bracket);
  }
  const std::string place = "(fields), field " + in_quotes(field.name);
  const std::int64_t components = parse_integer(count).value_or(0);
  if (components < 1) bad_value(place + ":", text, "is not a type");
  if (components > limits::components) {
    throw Error(ErrorCode::unsupported,
                place + " is past the limit of " + std::to_string(limits::components) + " components");
  }
  field.components = static_cast<int>(components);
  try {
    field.type = parse_scalar_type(name);
  } catch (const Error& error) {
    throw Error(ErrorCode::unsupported, error.what()).in(place);
  }
}

void parse_attribute(std::string_view text, StoredField& stored) {
  const auto bracket = text.find('(');
  const std::string_view name = text.substr(0, bracket);
  const std::string_view value =
      bracket == std::string_view::npos ? "" : trim(text.substr(bracket + 1, text.rfind(')') - bracket - 1));
  if (name == "default_compression" || name == "compression" || name == "compressed") {
    stored.compression = name == "compressed" && value.empty() ? "zip" : value;
  } else if (name == "default_layout" || name == "format" || name == "layout") {
    stored.hz_layout = value == "0" || value.find("hz") != std::string_view::npos;
  } else if (name == "default_value") {
    const double fill = parse_real(value).value_or(0);
    stored.fill = std::abs(fill) < 2147483648.0 ? static_cast<std::byte>(static_cast<int>(fill)) : std::byte{};
  } else if (name == "filter") {
    stored.filter = value;
  }
}

StoredField parse_field(std::string_view text) {
  const auto parts = split_outside_brackets(text, " \t");
  if (parts.size() < 2) bad_value("(fields)", text, "needs a name and a type");
  StoredField stored{.field = {.name = std::string(parts[0])}, .alias = std::string(parts[0])};
  parse_type(parts[1], stored.field);
  for (const std::string_view attribute : std::span(parts).subspan(2)) {
    // Taking a type for an attribute would shift every later field onto its neighbour's blocks.
    if (attribute.find('(') == std::string_view::npos &&
        (attribute.find("int") != std::string_view::npos || attribute.find("float") != std::string_view::npos)) {
      bad_value("(fields)", text, "has two types; a + is missing between fields");
    }
    parse_attribute(attribute, stored);
  }
  return stored;
}

}  // namespace

std::vector<StoredField> parse_fields(std::string_view value) {
  std::vector<StoredField> fields;
  std::set<std::string> names;
  for (const std::string_view text : split_outside_brackets(value, "+")) {
    fields.push_back(parse_field(text));
    if (!names.insert(fields.back().alias).second) bad_value("(fields)", fields.back().alias, "is there twice");
  }
  if (fields.empty()) bad_value("(fields)", value, "names no field");
  return fields;
}

}  // namespace idx
