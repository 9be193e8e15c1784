#include "idx/probe.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "core/checks.hpp"
#include "idx/source.hpp"

namespace idx {
namespace {

constexpr int most_tries = 8;
constexpr std::int64_t most_result_bytes = std::int64_t{256} << 20;

/// A point lies in one block, and a cell in one of each level. So a cell is read whole only for many points.
constexpr int cell_digits = 5;
constexpr std::size_t least_points_for_cell = 8;

/// Points that one read serves, by their places in the request.
struct Group {
  Box box;
  std::vector<std::size_t> points;
};

Box box_of(const Index3& point) { return {point, {point[0] + 1, point[1] + 1, point[2] + 1}}; }

std::vector<Group> group_points(const std::vector<Index3>& points) {
  std::map<Index3, Group> cells;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [x, y, z] = points[i];
    const Box box = box_of(points[i]);
    Group& cell = cells.try_emplace({z >> cell_digits, y >> cell_digits, x >> cell_digits}, Group{box}).first->second;
    cell.box = enclose(cell.box, box);
    cell.points.push_back(i);
  }
  std::vector<Group> groups;
  for (auto& [place, cell] : cells) {
    if (cell.points.size() >= least_points_for_cell) {
      groups.push_back(std::move(cell));
      continue;
    }
    for (const std::size_t i : cell.points) groups.push_back({box_of(points[i]), {i}});
  }
  return groups;
}

std::vector<StepEntry> checked_steps(const Description& description, const Field& field, const ProbeRequest& request) {
  if (request.points.empty()) refuse("there is no point to probe; give one inside " + to_string(description.box));
  for (const Index3& point : request.points) {
    if (description.box.contains(point)) continue;
    refuse("the point " + to_string(point) + " lies outside the data; choose one inside " + to_string(description.box));
  }
  std::vector<StepEntry> steps = request.steps.empty() ? description.steps : std::vector<StepEntry>{};
  for (const std::int64_t number : request.steps) steps.push_back(description.step(number));
  const std::int64_t most =
      std::min(most_probe_values, most_result_bytes / static_cast<std::int64_t>(field.sample_bytes()));
  if (std::ssize(steps) * std::ssize(request.points) > most) {
    refuse("the probe asks for more than " + std::to_string(most) + " values; choose fewer points or steps");
  }
  return steps;
}

class Prober {
 public:
  Prober(Source& source, const ProbeRequest& request, std::size_t sample_bytes)
      : source_(source), request_(request), sample_bytes_(sample_bytes), groups_(group_points(request.points)) {}

  /// One bad step must not cost a history all the others.
  ProbedStep probe(const StepEntry& step) const {
    for (int tries = 1;; ++tries) {
      try {
        return read(step);
      } catch (const Error& error) {
        switch (error.code()) {
          case ErrorCode::offline:
          case ErrorCode::not_found: return blank(step, SampleState::never_written, error.what());
          case ErrorCode::damaged: return blank(step, SampleState::damaged, error.what());
          default:
            if (error.code() != ErrorCode::stale || tries == most_tries) throw;
        }
      }
    }
  }

 private:
  ProbedStep blank(const StepEntry& step, SampleState state, const std::string& problem) const {
    const std::size_t count = request_.points.size();
    return {step, std::vector<std::byte>(count * sample_bytes_), std::vector(count, state), problem};
  }

  ProbedStep read(const StepEntry& step) const {
    ProbedStep result = blank(step, SampleState::complete, "");
    ReadRequest request{.field = request_.field,
                        .step = step.number,
                        .missing = OnMissing::coarser,
                        .damaged = OnDamage::fill,
                        .with_states = true};
    for (const Group& group : groups_) {
      request.samples = lattice_in(group.box);
      std::vector<std::byte> values(group.box.volume() * sample_bytes_);
      const ReadReport report = source_.read(request, values);
      request.generation = result.step.generation = report.generation;
      const auto& [first, stride, count] = request.samples;
      for (const std::size_t i : group.points) {
        const auto [x, y, z] = request_.points[i];
        const std::int64_t at = ((z - first[2]) * count[1] + y - first[1]) * count[0] + x - first[0];
        std::memcpy(&result.data[i * sample_bytes_], &values[at * sample_bytes_], sample_bytes_);
        if (report.states.empty() || report.states[at] == SampleState::complete) continue;
        result.states[i] = report.states[at];
        if (result.problem.empty() && !report.warnings.empty()) result.problem = report.warnings.front();
      }
    }
    if (step.generation != 0 && step.generation != result.step.generation) result.step = entry_of(result.step);
    return result;
  }

  /// A step that was replaced since it was described may have another time, too.
  StepEntry entry_of(const StepEntry& probed) const {
    const StepEntry now = source_.describe().step(probed.number);
    if (now.generation == probed.generation) return now;
    throw Error(ErrorCode::stale, "step " + std::to_string(now.number) + " keeps being replaced; probe it again");
  }

  Source& source_;
  const ProbeRequest& request_;
  std::size_t sample_bytes_;
  std::vector<Group> groups_;
};

}  // namespace

ProbeResult Source::probe(const ProbeRequest& request) {
  const Description description = describe();
  ProbeResult result{resolve_field(description, request.field)};
  const std::vector<StepEntry> steps = checked_steps(description, result.field, request);
  const Prober prober(*this, request, result.field.sample_bytes());
  for (const StepEntry& step : steps) result.steps.push_back(prober.probe(step));
  return result;
}

}  // namespace idx
