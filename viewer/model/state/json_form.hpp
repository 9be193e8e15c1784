#pragma once

// JSON from plain values and back, by one list of members for both ways. A structure takes part through
// Form<T>::members(visit, value), which calls visit(key, member) for each, and an enumeration through Form<T>::words.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "idx/error.hpp"
#include "idx/saved_text.hpp"

namespace idx::viewer::json_form {

using Json = nlohmann::ordered_json;

/// Specialized for each structure and enumeration.
template <class T>
struct Form;

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept List = std::ranges::range<T> && !std::is_same_v<T, std::string>;

template <class T>
Json to_json(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return Form<T>::words.at(static_cast<std::size_t>(value));
  } else if constexpr (Optional<T>) {
    return value ? json_form::to_json(*value) : Json();
  } else if constexpr (List<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(json_form::to_json(item));
    return list;
  } else {
    Json object = Json::object();
    // One list of members serves reading and writing, so it takes a value that can be changed.
    T copy = value;
    Form<T>::members([&](const std::string& key, const auto& member) { object[key] = json_form::to_json(member); },
                     copy);
    return object;
  }
}

/// `place` is such as "layers[0].scale".
inline void expect(bool condition, const std::string& place, const std::string& what) {
  if (!condition) throw Error(ErrorCode::invalid_argument, "'" + place + "' must be " + what);
}

template <class Words>
std::string listed(const Words& words) {
  std::string text;
  for (const auto& word : words) text.append(text.empty() ? "" : ", ").append(word);
  return text;
}

template <class T>
void from_json(const Json& json, const std::string& place, T& value);

/// A key that is absent leaves its member as it is. One that is unknown is most likely misspelt.
template <class T>
void members_from_json(const Json& json, const std::string& place, T& value) {
  expect(json.is_object(), place, "an object");
  const std::string prefix = place.empty() ? "" : place + ".";
  std::vector<std::string> keys;
  const auto read = [&](const std::string& key, auto& member) {
    keys.emplace_back(key);
    if (const auto found = json.find(key); found != json.end()) json_form::from_json(*found, prefix + key, member);
  };
  Form<T>::members(read, value);
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (std::ranges::count(keys, item.key()) > 0) continue;
    throw Error(ErrorCode::invalid_argument, "'" + prefix + item.key() + "' is unknown" + retyping_advice(item.key()) +
                                                 "; the keys there are " + listed(keys));
  }
}

template <class T>
void list_from_json(const Json& json, const std::string& place, T& value) {
  expect(json.is_array(), place, "a list");
  if constexpr (requires { value.clear(); }) value.assign(json.size(), {});
  expect(json.size() == value.size(), place, "a list of " + std::to_string(value.size()));
  for (std::size_t i = 0; i < value.size(); ++i)
    json_form::from_json(json[i], place + "[" + std::to_string(i) + "]", value[i]);
}

template <class T>
void from_json(const Json& json, const std::string& place, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    expect(json.is_boolean(), place, "true or false");
    value = json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    // Some programs write every number with a point.
    const double number = json.is_number() ? json.get<double>() : 0.5;
    expect(number == std::trunc(number) && std::abs(number) < static_cast<double>(std::numeric_limits<T>::max()), place,
           "a whole number of usual size");
    value = json.get<T>();
  } else if constexpr (std::is_floating_point_v<T>) {
    expect(json.is_number(), place, "a number");
    value = json.get<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect(json.is_string(), place, "text in quotes");
    value = json.get<std::string>();
  } else if constexpr (std::is_enum_v<T>) {
    const auto& words = Form<T>::words;
    const auto word = std::ranges::find(words, json.is_string() ? json.get<std::string>() : "");
    expect(word != words.end(), place, "one of " + listed(words));
    value = static_cast<T>(word - words.begin());
  } else if constexpr (Optional<T>) {
    typename T::value_type content{};
    if (!json.is_null()) json_form::from_json(json, place, content);
    value = json.is_null() ? T() : T(content);
  } else if constexpr (List<T>) {
    list_from_json(json, place, value);
  } else {
    members_from_json(json, place, value);
  }
}

}  // namespace idx::viewer::json_form
