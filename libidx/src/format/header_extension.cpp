#include <algorithm>
#include <bit>

#include "codec/zfp.hpp"
#include "core/text.hpp"
#include "format/chunks.hpp"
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
    stored.tolerance = list.at(i).value("tolerance", 0.0);
    if (stored.tolerance < 0) throw Error(ErrorCode::damaged, "a tolerance is negative");
    if (stored.tolerance > 0) stored.compression = zfp_compression(stored.tolerance);
  }
}

std::vector<Index3> ratios_from_json(const Json& json) {
  auto ratios = json.get<std::vector<Index3>>();
  const auto is_valid = [](std::int64_t ratio) { return ratio > 0 && std::has_single_bit<std::uint64_t>(ratio); };
  if (std::ssize(ratios) > Template::most_digits ||
      !std::ranges::all_of(ratios, [&](const Index3& ratio) { return std::ranges::all_of(ratio, is_valid); })) {
    throw Error(ErrorCode::damaged, "its refinement ratios are impossible");
  }
  return ratios;
}

/// Takes PIDX's keys, and makes the template and the block size count samples.
void take_chunks(const Json& json, Header& header) {
  const auto type = header.other_keys.extract("(compression type)");
  const auto rate = header.other_keys.extract("(compression bit rate)");
  if (!json.contains("chunks") && !type) return;
  header.rate = json.at("chunks").at("rate").get<double>();
  if (json.at("chunks").at("components") != "together") unsupported("the order of its chunks' components is unknown");
  if (!is_storable_rate(header.rate) || !type || type.mapped() != "2" || !rate ||
      parse_real(rate.mapped()) != header.rate) {
    throw Error(ErrorCode::damaged, "it disagrees with (compression type) or (compression bit rate)");
  }
  header.bits = sample_template(header.bits, header.box.hi);
  header.bits_per_block += digits_in_chunk(header.bits);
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
      if (json.contains("refinement_ratios")) header.refinement_ratios = ratios_from_json(json.at("refinement_ratios"));
      take_chunks(json, header);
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
    if (stored.tolerance > 0) fields.back()["tolerance"] = stored.tolerance;
  }
  Json json{{"format", format_version},
            {"id", hex_text(header.extension->dataset_id)},
            {"field_room", header.extension->field_room},
            {"geometry", geometry_to_json(header.geometry)},
            {"fields", fields}};
  if (!header.refinement_ratios.empty()) json["refinement_ratios"] = header.refinement_ratios;
  if (header.rate > 0) json["chunks"] = {{"rate", header.rate}, {"components", "together"}};
  return json_text(json);
}

}  // namespace idx
