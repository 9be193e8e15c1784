#pragma once

// What the JSON documents of the format share.

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "idx/error.hpp"
#include "idx/field.hpp"

namespace idx {

using Json = nlohmann::json;

/// Parses `text` and hands it to `convert`. Bad syntax, a missing key and a wrong type throw ErrorCode::damaged.
void read_json(std::string_view text, const std::function<void(const Json&)>& convert);
/// One line of ASCII.
std::string json_text(const Json& json);

/// The line "libidx KIND VERSION CHECKSUM", followed by the JSON that the checksum covers.
std::string sealed_text(std::string_view kind, const Json& json);
void read_sealed(std::string_view kind, std::string_view text, const std::function<void(const Json&)>& convert);
/// Throws ErrorCode::unsupported for a format version from the future.
void check_format_version(std::int64_t version);

/// JSON's numbers hold neither 64-bit ids nor infinities, so those are strings.
std::uint64_t id_from_json(const Json& json);
Json real_to_json(double value);
double real_from_json(const Json& json);

Json field_to_json(const Field& field);
Field field_from_json(const Json& json);

}  // namespace idx
