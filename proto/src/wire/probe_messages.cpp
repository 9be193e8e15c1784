#include <algorithm>

#include "wire/messages.hpp"
#include "wire/parts.hpp"
#include "wire/text.hpp"

namespace idx::wire {

v1::ProbeRequest to_wire(const ProbeRequest& request) {
  v1::ProbeRequest message;
  message.set_field(as_utf8(request.field));
  message.mutable_steps()->Add(request.steps.begin(), request.steps.end());
  for (const Index3& point : request.points) *message.add_points() = to_wire(point);
  return message;
}

ProbeRequest from_wire(const v1::ProbeRequest& message) {
  ProbeRequest request{.field = message.field(), .steps = {message.steps().begin(), message.steps().end()}};
  for (const v1::Index3& point : message.points()) request.points.push_back(from_wire(point));
  return request;
}

v1::ProbeResponse to_wire(const ProbeResult& result) {
  v1::ProbeResponse message;
  *message.mutable_field() = to_wire(result.field);
  const std::size_t size = result.field.sample_bytes();
  const std::size_t most_points = std::max<std::size_t>(1, part_bytes / (size + 1));
  for (const ProbedStep& step : result.steps) {
    for (std::size_t first = 0; first < step.states.size(); first += most_points) {
      const std::size_t points = std::min(most_points, step.states.size() - first);
      v1::ProbedStep& entry = *message.add_steps();
      *entry.mutable_step() = to_wire(step.step);
      entry.set_first_point(static_cast<std::int64_t>(first));
      entry.mutable_data()->assign(reinterpret_cast<const char*>(&step.data[first * size]), points * size);
      entry.set_states(states_to_wire(std::span(step.states).subspan(first, points)));
      entry.set_problem(as_utf8(step.problem));
    }
  }
  return message;
}

ProbeResult from_wire(const v1::ProbeResponse& message) {
  ProbeResult result{from_wire(message.field())};
  for (const v1::ProbedStep& entry : message.steps()) {
    if (entry.first_point() == 0) result.steps.push_back({.step = from_wire(entry.step()), .problem = entry.problem()});
    if (result.steps.empty() || std::ssize(result.steps.back().states) != entry.first_point() ||
        entry.data().size() != entry.states().size() * result.field.sample_bytes()) {
      refuse("a probed step's values do not fit its points");
    }
    ProbedStep& step = result.steps.back();
    std::ranges::copy(std::as_bytes(std::span(entry.data())), std::back_inserter(step.data));
    std::ranges::copy(states_from_wire(entry.states()), std::back_inserter(step.states));
  }
  return result;
}

}  // namespace idx::wire
