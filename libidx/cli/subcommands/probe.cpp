#include "subcommands/probe.hpp"

#include <algorithm>
#include <iostream>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "subcommands/json.hpp"

namespace idx::command {
namespace {

Vector3 position_of(const Geometry& geometry, const Index3& sample) {
  Vector3 position{};
  for (int axis = 0; axis < 3; ++axis) position[axis] = geometry.position(axis, static_cast<double>(sample[axis]));
  return position;
}

std::vector<Index3> points_of(const Description& description, const ProbeArguments& arguments) {
  if (!arguments.line) return arguments.points;
  const Geometry& geometry = description.geometry;
  return samples_along(description, position_of(geometry, arguments.line->lo),
                       position_of(geometry, arguments.line->hi), most_probe_values);
}

std::string probe_text(const ProbeResult& result, const std::vector<Index3>& points) {
  const Field& field = result.field;
  std::vector<std::vector<std::string>> rows{{"step", "time", "position", "value"}};
  for (const ProbedStep& step : result.steps) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const SampleState state = step.states[i];
      std::string value;
      for (int component = 0; state <= SampleState::coarser && component < field.components; ++component) {
        value += component > 0 ? "," : "";
        value += value_text(exact_value(field, &step.data[i * field.sample_bytes()], component), field.type);
      }
      if (state != SampleState::complete) value += (value.empty() ? "(" : " (") + state_text(state) + ")";
      rows.push_back({std::to_string(step.step.number), step.step.time ? number_text(*step.step.time) : "-",
                      to_string(points[i]), value});
    }
  }
  return table_text(rows);
}

}  // namespace

void run_probe(Source& source, const ProbeArguments& arguments) {
  const Description description = source.describe();
  ProbeRequest request{.field = arguments.field, .points = points_of(description, arguments)};
  if (!arguments.step.empty()) request.steps = {choose_step(description, arguments.step)};
  const ProbeResult result = source.probe(request);
  std::cout << (arguments.json ? probe_json(result, request.points) : probe_text(result, request.points));
  for (const ProbedStep& step : result.steps) {
    if (std::ranges::max(step.states) > SampleState::coarser) warn(step.problem);
  }
}

}  // namespace idx::command
