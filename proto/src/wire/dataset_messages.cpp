#include <algorithm>
#include <functional>

#include "wire/messages.hpp"
#include "wire/text.hpp"

namespace idx::wire {
namespace {

v1::Geometry geometry_to_wire(const Geometry& geometry) {
  v1::Geometry message;
  *message.mutable_origin() = to_wire(geometry.origin);
  *message.mutable_spacing() = to_wire(geometry.spacing);
  const auto& [x, y, z] = geometry.coordinates;
  message.mutable_x_coordinates()->Add(x.begin(), x.end());
  message.mutable_y_coordinates()->Add(y.begin(), y.end());
  message.mutable_z_coordinates()->Add(z.begin(), z.end());
  message.set_centring(enum_to_wire<v1::Centring>(geometry.centring));
  if (geometry.to_world) message.mutable_to_world()->Add(geometry.to_world->begin(), geometry.to_world->end());
  return message;
}

Geometry geometry_from_wire(const v1::Geometry& message) {
  const auto list = [](const auto& values) { return std::vector<double>(values.begin(), values.end()); };
  Geometry geometry{
      .origin = from_wire(message.origin()),
      .spacing = from_wire(message.spacing()),
      .coordinates = {list(message.x_coordinates()), list(message.y_coordinates()), list(message.z_coordinates())},
      .centring = enum_from_wire(message.centring(), Centring::cell, "centring")};
  if (message.to_world().empty()) return geometry;
  if (message.to_world_size() != 12) refuse("a map to the world needs 12 numbers");
  geometry.to_world = std::array<double, 12>{};
  std::ranges::copy(message.to_world(), geometry.to_world->begin());
  return geometry;
}

v1::Totals totals_to_wire(const Totals& totals) {
  v1::Totals message;
  *message.mutable_range() = to_wire(totals.range);
  message.set_sum(totals.sum);
  message.set_nans(totals.nans);
  message.set_infinities(totals.infinities);
  return message;
}

Totals totals_from_wire(const v1::Totals& message) {
  return {from_wire(message.range()), message.sum(), message.nans(), message.infinities()};
}

/// What code that is given a Description relies on.
void check(const Description& description) {
  if (description.box.empty() || !Box{{}, description.bits.extent()}.contains(description.box)) {
    refuse("the box " + to_string(description.box) + " does not fit the template " + description.bits.text());
  }
  if (description.bits_per_block < 0 || description.bits_per_block > Template::most_digits) {
    refuse(std::to_string(description.bits_per_block) + " bits per block make no sense");
  }
  description.geometry.check(description.box.hi);
  const auto& steps = description.steps;
  if (std::ranges::adjacent_find(steps, std::greater_equal{}, &StepEntry::number) != steps.end()) {
    refuse("the steps are not in rising order");
  }
}

}  // namespace

v1::Step to_wire(const StepEntry& step) {
  v1::Step message;
  message.set_number(step.number);
  if (step.time) message.set_time(*step.time);
  message.set_generation(step.generation);
  message.set_unmerged(!step.merged);
  return message;
}

StepEntry from_wire(const v1::Step& message) {
  StepEntry step{.number = message.number(), .generation = message.generation(), .merged = !message.unmerged()};
  if (message.has_time()) step.time = message.time();
  return step;
}

v1::StepChanges to_wire(const StepChanges& changes) {
  v1::StepChanges message;
  for (const StepEntry& step : changes.committed) *message.add_committed() = to_wire(step);
  for (const StepEntry& step : changes.replaced) *message.add_replaced() = to_wire(step);
  message.mutable_dropped()->Add(changes.dropped.begin(), changes.dropped.end());
  return message;
}

StepChanges from_wire(const v1::StepChanges& message) {
  StepChanges changes{.dropped = {message.dropped().begin(), message.dropped().end()}};
  for (const v1::Step& step : message.committed()) changes.committed.push_back(from_wire(step));
  for (const v1::Step& step : message.replaced()) changes.replaced.push_back(from_wire(step));
  return changes;
}

v1::Description to_wire(const Description& description) {
  v1::Description message;
  *message.mutable_box() = to_wire(description.box);
  message.set_bits(description.bits.text());
  *message.mutable_geometry() = geometry_to_wire(description.geometry);
  for (const Field& field : description.fields) *message.add_fields() = to_wire(field);
  for (const StepEntry& step : description.steps) *message.add_steps() = to_wire(step);
  message.set_bits_per_block(description.bits_per_block);
  message.set_blocks_per_file(description.blocks_per_file);
  message.set_format_version(description.format_version);
  message.set_openvisus_obstacle(as_utf8(description.openvisus_obstacle));
  for (const Index3& ratio : description.refinement_ratios) *message.add_refinement_ratios() = to_wire(ratio);
  message.set_rate(description.rate);
  return message;
}

Description from_wire(const v1::Description& message) {
  Description description{.box = from_wire(message.box()),
                          .bits = Template(message.bits()),
                          .geometry = geometry_from_wire(message.geometry()),
                          .bits_per_block = message.bits_per_block(),
                          .blocks_per_file = message.blocks_per_file(),
                          .format_version = message.format_version(),
                          .openvisus_obstacle = message.openvisus_obstacle(),
                          .rate = message.rate()};
  for (const v1::Index3& ratio : message.refinement_ratios()) description.refinement_ratios.push_back(from_wire(ratio));
  for (const v1::Field& field : message.fields()) description.fields.push_back(from_wire(field));
  for (const v1::Step& step : message.steps()) description.steps.push_back(from_wire(step));
  check(description);
  return description;
}

v1::StepSummary to_wire(const StepSummary& summary) {
  v1::StepSummary message;
  *message.mutable_step() = to_wire(summary.step);
  message.set_state(enum_to_wire<v1::StepState>(summary.state));
  message.set_problem(as_utf8(summary.problem));
  for (const FieldSummary& field : summary.fields) {
    v1::FieldSummary& entry = *message.add_fields();
    entry.set_name(as_utf8(field.name));
    for (const Totals& totals : field.components) *entry.add_components() = totals_to_wire(totals);
    *entry.mutable_value_or_magnitude() = totals_to_wire(field.value_or_magnitude);
    entry.set_estimated(field.estimated);
    entry.set_error(field.error);
    entry.set_reduced(field.reduced);
    entry.mutable_level_shares()->Add(field.level_shares.begin(), field.level_shares.end());
    for (const Coverage& coverage : field.stored) {
      v1::Coverage& stored = *message.add_stored();
      stored.set_field(message.fields_size() - 1);
      *stored.mutable_box() = to_wire(coverage.box);
      stored.set_level(coverage.level);
    }
  }
  for (const auto& [key, value] : summary.attributes) (*message.mutable_attributes())[as_utf8(key)] = as_utf8(value);
  message.set_stored_bytes(summary.stored_bytes);
  return message;
}

StepSummary from_wire(const v1::StepSummary& message) {
  StepSummary summary{.step = from_wire(message.step()),
                      .state = enum_from_wire(message.state(), StepState::damaged, "state of a step"),
                      .problem = message.problem(),
                      .stored_bytes = message.stored_bytes()};
  for (const v1::FieldSummary& entry : message.fields()) {
    FieldSummary field{.name = entry.name(),
                       .value_or_magnitude = totals_from_wire(entry.value_or_magnitude()),
                       .estimated = entry.estimated(),
                       .error = entry.error(),
                       .level_shares = {entry.level_shares().begin(), entry.level_shares().end()},
                       .reduced = entry.reduced()};
    for (const v1::Totals& totals : entry.components()) field.components.push_back(totals_from_wire(totals));
    summary.fields.push_back(std::move(field));
  }
  for (const v1::Coverage& stored : message.stored()) {
    if (stored.field() < 0 || stored.field() >= message.fields_size()) refuse("a stored box belongs to no field");
    summary.fields[stored.field()].stored.push_back({from_wire(stored.box()), stored.level()});
  }
  for (const auto& attribute : message.attributes()) summary.attributes[attribute.first] = attribute.second;
  return summary;
}

}  // namespace idx::wire
