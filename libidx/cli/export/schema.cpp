#include "export/schema.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "command/output.hpp"

namespace idx::command {
namespace {

/// A field may have any name, but NetCDF's rules are strict, and HDF5 takes a slash for a group.
std::string array_name(const std::string& field) {
  constexpr std::size_t longest = 250;
  constexpr std::array taken{"x", "y", "z", "x_bounds", "y_bounds", "z_bounds", "side", "time", "component"};
  std::string name = printable(field);
  while (name.size() > longest) {
    while ((name.back() & 0xc0) == 0x80) name.pop_back();  // The rest of a UTF-8 character.
    name.pop_back();
  }
  std::ranges::replace(name, '/', '_');
  const auto first = static_cast<unsigned char>(name[0]);
  if (first < 0x80 && first != '_' && std::isalnum(first) == 0) name = "_" + name;
  if (name.back() == ' ' || std::ranges::count(taken, name) > 0) name += '_';
  return name;
}

void add_axis(Schema& schema, const Extract& extract, int axis) {
  const Dimension dimension{{"xyz"[axis]}, static_cast<std::size_t>(extract.count[axis])};
  schema.samples.dimensions.push_back(dimension);
  schema.coordinates.push_back({.name = dimension.name,
                                .dimensions = {dimension},
                                .attributes = {{"axis", std::string{"XYZ"[axis]}}},
                                .values = sample_positions(extract, axis)});
  if (extract.geometry.centring == Centring::node) return;
  NamedArray bounds{.name = dimension.name + "_bounds", .dimensions = {dimension, {"side", 2}}};
  const std::vector<double> lines = grid_lines(extract, axis);
  for (std::size_t i = 0; i < 2 * dimension.length; ++i) bounds.values.push_back(lines[(i + 1) / 2]);
  schema.coordinates.back().attributes["bounds"] = bounds.name;
  schema.coordinates.push_back(std::move(bounds));
}

void add_time(Schema& schema, const Extract& extract, TimeAs form) {
  const Dimension dimension{"time", 1};
  NamedArray time{.name = dimension.name,
                  .dimensions = {dimension},
                  .attributes = {{"axis", std::string("T")}},
                  .values = {*extract.step.time}};
  if (extract.attributes.contains("time_units")) time.attributes["units"] = extract.attributes.at("time_units");
  if (extract.attributes.contains("calendar")) time.attributes["calendar"] = extract.attributes.at("calendar");
  if (form == TimeAs::dimension) schema.samples.dimensions.push_back(dimension);
  schema.coordinates.push_back(std::move(time));
}

}  // namespace

Schema schema_of(const Extract& extract, TimeAs time) {
  const Field& field = extract.field;
  Schema schema{.attributes = {{"step", extract.step.number}},
                .samples = {.name = array_name(field.name), .type = field.type}};
  if (schema.samples.name != field.name) schema.samples.attributes["long_name"] = field.name;
  if (!field.units.empty()) schema.samples.attributes["units"] = field.units;
  if (const auto& map = extract.geometry.to_world; extract.geometry.is_rotated()) {
    schema.attributes["to_world"] = std::vector(map->begin(), map->end());
  }
  if (extract.step.time) add_time(schema, extract, time);
  for (int axis = 2; axis >= 0; --axis) add_axis(schema, extract, axis);
  if (field.components > 1) {
    schema.samples.dimensions.push_back({"component", static_cast<std::size_t>(field.components)});
  }
  return schema;
}

Slab slab_of(const NamedArray& samples, const Box& piece) {
  Slab slab;
  for (const Dimension& dimension : samples.dimensions) {
    const std::size_t axis = std::string_view("xyz").find(dimension.name);
    slab.start.push_back(axis < 3 ? piece.lo[axis] : 0);
    slab.count.push_back(axis < 3 ? piece.size()[axis] : dimension.length);
  }
  return slab;
}

}  // namespace idx::command
