#include "format/json.hpp"

#include <cmath>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "format/header.hpp"
#include "format/limits.hpp"
#include "idx/saved_text.hpp"

namespace idx {
namespace {

constexpr int most_depth = 16;

/// The version is under the checksum too, so that a flipped digit counts as damage and not as a newer format.
std::string first_line(std::string_view kind, std::string_view version, std::string_view body) {
  const std::string start = "libidx " + std::string(kind) + " " + std::string(version) + " ";
  return start + hex_text(checksum(start + std::string(body))) + "\n";
}

}  // namespace

void read_json(std::string_view text, const std::function<void(const Json&)>& convert) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*json*/) {
    if (depth > most_depth) throw Error(ErrorCode::damaged, "its JSON is nested too deeply");
    return true;
  };
  try {
    convert(Json::parse(text, limit_depth));
  } catch (const Json::parse_error& error) {
    const std::string advice = retyping_advice(text, error.byte - 1);
    throw Error(ErrorCode::damaged, "its JSON is malformed at byte " + std::to_string(error.byte) + advice);
  } catch (const Json::exception& error) {
    throw Error(ErrorCode::damaged, "its JSON is not as expected: " + in_quotes(error.what()));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    throw Error(ErrorCode::damaged, error.what());
  }
}

std::string json_text(const Json& json) {
  try {
    return json.dump(-1, ' ', /*ensure_ascii=*/true);
  } catch (const Json::type_error&) {
    throw Error(ErrorCode::invalid_argument, "names, units and attributes must be valid UTF-8");
  }
}

std::string sealed_text(std::string_view kind, const Json& json) {
  const std::string body = json_text(json) + "\n";
  return first_line(kind, std::to_string(format_version), body) + body;
}

void read_sealed(std::string_view kind, std::string_view text, const std::function<void(const Json&)>& convert) {
  const std::string_view line = text.substr(0, text.substr(0, 100).find('\n') + 1);
  const std::string_view body = text.substr(line.size());
  const auto parts = words(line);
  if (parts.size() != 4 || line != first_line(kind, parts[2], body)) {
    const std::string cause = line.ends_with("\r\n") ? ", since a copy as text has changed its line ends to CRLF" : "";
    throw Error(ErrorCode::damaged, "its checksum does not match" + cause);
  }
  check_format_version(parse_integer(parts[2]).value_or(0));
  read_json(body, convert);
}

void check_format_version(std::int64_t version) {
  if (version >= 1 && version <= format_version) return;
  throw Error(ErrorCode::unsupported, "it has libidx format version " + std::to_string(version) +
                                          ", and this release reads up to " + std::to_string(format_version) +
                                          "; upgrade libidx");
}

std::uint64_t id_from_json(const Json& json) {
  const auto id = parse_hex(json.get<std::string>());
  if (!id) throw Error(ErrorCode::damaged, "an id is not hexadecimal");
  return *id;
}

Json real_to_json(double value) { return std::isfinite(value) ? Json(value) : Json(real_text(value)); }

double real_from_json(const Json& json) {
  if (!json.is_string()) return json.get<double>();
  const auto value = parse_real(json.get<std::string>());
  if (!value) throw Error(ErrorCode::damaged, "a number is malformed");
  return *value;
}

Json field_to_json(const Field& field) {
  return {
      {"name", field.name}, {"type", to_string(field.type)}, {"components", field.components}, {"units", field.units}};
}

Field field_from_json(const Json& json) {
  const auto components = json.at("components").get<std::int64_t>();
  if (components < 1 || components > limits::components)
    throw Error(ErrorCode::damaged, "a field's components are wrong");
  return {.name = json.at("name").get<std::string>(),
          .type = parse_scalar_type(json.at("type").get<std::string>()),
          .components = static_cast<int>(components),
          .units = json.at("units").get<std::string>()};
}

}  // namespace idx
