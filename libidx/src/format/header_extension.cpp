#include <algorithm>

#include "core/text.hpp"
#include "format/header_parts.hpp"
#include "format/json.hpp"
#include "format/layout.hpp"

namespace idx {
namespace {

Json geometry_to_json(const Geometry& geometry) {
  Json json{{"origin", geometry.origin},
            {"spacing", geometry.spacing},
            {"coordinates", geometry.coordinates},
            {"centring", geometry.centring == Centring::cell ? "cell" : "node"}};
  if (geometry.to_world) json["to_world"] = *geometry.to_world;
  return json;
}

Geometry geometry_from_json(const Json& json) {
  Geometry geometry;
  json.at("origin").get_to(geometry.origin);
  json.at("spacing").get_to(geometry.spacing);
  json.at("coordinates").get_to(geometry.coordinates);
  geometry.centring = json.at("centring") == "cell" ? Centring::cell : Centring::node;
  if (json.contains("to_world")) json.at("to_world").get_to(geometry.to_world.emplace());
  return geometry;
}

/// The extension lists all fields. (fields) has the first of them, under their aliases.
void merge_fields(const Json& list, Header& header) {
  const std::size_t shown = header.fields.size();
  if (shown != std::min<std::size_t>(list.size(), header.extension->field_room)) {
    throw Error(ErrorCode::damaged, "it does not list the same fields as (fields)");
  }
  for (std::size_t i = 0; i < list.size(); ++i) {
    const Field field = field_from_json(list.at(i));
    if (i >= shown) header.fields.push_back({.field = field, .alias = ""});
    StoredField& stored = header.fields[i];
    if (stored.field.type != field.type || stored.field.components != field.components ||
        stored.alias != list.at(i).at("alias").get<std::string>()) {
      throw Error(ErrorCode::damaged, "it disagrees with (fields) about " + in_quotes(field.name));
    }
    stored.field = field;
  }
}

}  // namespace

void parse_extension(std::string_view value, Header& header) {
  try {
    read_json(value, [&](const Json& json) {
      check_format_version(json.at("format").get<std::int64_t>());
      header.extension = {.dataset_id = id_from_json(json.at("id")),
                          .field_room = json.at("field_room").get<std::int64_t>()};
      header.geometry = geometry_from_json(json.at("geometry"));
      header.geometry.check(header.box.hi);
      merge_fields(json.at("fields"), header);
    });
    check_own_layout(header);
  } catch (const Error& error) {
    throw error.in("(libidx)");
  }
}

std::string extension_text(const Header& header) {
  Json fields = Json::array();
  for (const StoredField& stored : header.fields) {
    fields.push_back(field_to_json(stored.field));
    fields.back()["alias"] = stored.alias;
  }
  return json_text({{"format", format_version},
                    {"id", hex_text(header.extension->dataset_id)},
                    {"field_room", header.extension->field_room},
                    {"geometry", geometry_to_json(header.geometry)},
                    {"fields", fields}});
}

}  // namespace idx
