#include <cmath>
#include <map>
#include <set>

#include "core/text.hpp"
#include "format/header_parts.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"
#include "idx/saved_text.hpp"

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
    if (std::ssize(parts) > limits::fields) past_limit("the number of entries in (fields)", limits::fields);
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
  if (components > limits::components) past_limit(place + ": the number of components", limits::components);
  field.components = static_cast<int>(components);
  try {
    field.type = parse_scalar_type(name);
  } catch (const Error& error) {
    throw Error(ErrorCode::unsupported, error.what()).in(place);
  }
}

using Attributes = std::map<std::string_view, std::string_view>;

/// "name(value)", or a bare word.
void add_attribute(std::string_view text, Attributes& attributes) {
  const auto bracket = text.find('(');
  if (bracket == std::string_view::npos) {
    attributes.emplace(text, text == "compressed" ? "zip" : "");
  } else {
    attributes.emplace(text.substr(0, bracket), trim(text.substr(bracket + 1, text.rfind(')') - bracket - 1)));
  }
}

/// The value under the first of `spellings` that is there: the present one wins over older ones.
std::string_view attribute(const Attributes& attributes, std::initializer_list<std::string_view> spellings) {
  for (const std::string_view name : spellings) {
    if (const auto found = attributes.find(name); found != attributes.end()) return found->second;
  }
  return {};
}

void apply_attributes(const Attributes& attributes, StoredField& stored) {
  stored.compression = attribute(attributes, {"default_compression", "compression", "compressed"});
  stored.filter = attribute(attributes, {"filter"});
  const std::string_view layout = attribute(attributes, {"default_layout", "layout", "format"});
  stored.hz_layout = layout == "0" || layout.find("hz") != std::string_view::npos;
  const double fill = parse_real(attribute(attributes, {"default_value"})).value_or(0);
  stored.fill = std::abs(fill) < 0x1p31 ? static_cast<std::byte>(static_cast<int>(fill)) : std::byte{};
}

bool is_type(std::string_view word) {
  return word.find('(') == std::string_view::npos &&
         (word.find("int") != std::string_view::npos || word.find("float") != std::string_view::npos);
}

/// A space that is none would join two attributes into one that is unknown, and so ignored.
void check_is_one_attribute(std::string_view word) {
  std::string outside;
  std::int64_t depth = 0;
  for (const char letter : word) {
    if (letter == '(') ++depth;
    if (depth <= 0) outside += letter;
    if (letter == ')') --depth;
  }
  const std::string advice = retyping_advice(outside);
  if (!advice.empty()) bad_value("(fields)", word, "is not an attribute" + advice);
}

StoredField parse_field(std::string_view text) {
  const auto parts = split_outside_brackets(text, " \t");
  if (parts.size() < 2) bad_value("(fields)", text, "needs a name and a type");
  StoredField stored{.field = {.name = std::string(parts[0])}, .alias = std::string(parts[0])};
  parse_type(parts[1], stored.field);
  Attributes attributes;
  for (const std::string_view word : std::span(parts).subspan(2)) {
    // Taking a type for an attribute would shift every later field onto its neighbour's blocks.
    if (is_type(word)) bad_value("(fields)", text, "has two types; a + is missing between fields");
    if (word.starts_with('(')) bad_value("(fields)", text, "has a space between an attribute and its bracket");
    check_is_one_attribute(word);
    add_attribute(word, attributes);
  }
  apply_attributes(attributes, stored);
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
