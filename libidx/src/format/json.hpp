#pragma once

// What the JSON documents of the format share.

#include <concepts>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "idx/error.hpp"
#include "idx/field.hpp"

namespace idx {

template <class T, class = void>
struct JsonConversion : nlohmann::adl_serializer<T> {};

/// nlohmann would cast any number, and so make 2 of 2.5, and 1 of 2^32 + 1.
template <std::integral T>
  requires(!std::same_as<T, bool>)
struct JsonConversion<T, void> : nlohmann::adl_serializer<T> {
  static void from_json(const auto& json, T& value) {
    const auto take = [&](const auto* number) {
      if (number == nullptr || !std::in_range<T>(*number)) {
        throw Error(ErrorCode::damaged, "its JSON has something else where a whole number of usual size belongs");
      }
      value = static_cast<T>(*number);
    };
    if (json.is_number_unsigned()) return take(json.template get_ptr<const std::uint64_t*>());
    take(json.template get_ptr<const std::int64_t*>());
  }
};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, double,
                                  std::allocator, JsonConversion>;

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
