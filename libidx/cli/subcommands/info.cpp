#include "subcommands/info.hpp"

#include <iostream>
#include <map>
#include <utility>

#include "command/output.hpp"
#include "subcommands/json.hpp"
#include "subcommands/survey.hpp"

namespace idx::command {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// A longer list of steps is summarised.
constexpr std::size_t most_listed_steps = 20;

void add_geometry(const Geometry& geometry, Rows& rows) {
  std::string origin;
  std::string spacing;
  for (int axis = 0; axis < 3; ++axis) {
    const auto& lines = geometry.coordinates[axis];
    const std::string comma = axis > 0 ? "," : "";
    origin += comma + number_text(lines.empty() ? geometry.origin[axis] : lines.front());
    spacing += comma + (lines.empty() ? number_text(geometry.spacing[axis]) : "stretched");
  }
  rows.push_back({"origin", origin});
  rows.push_back({"spacing", spacing + (geometry.centring == Centring::cell ? " (cell-centred)" : "")});
  if (!geometry.to_world) return;
  std::string matrix;
  for (const double number : *geometry.to_world) matrix += number_text(number) + " ";
  rows.push_back({"to world", matrix});
}

void add_steps(const Survey& survey, Rows& rows) {
  const auto& steps = survey.description.steps;
  std::vector<std::int64_t> numbers;
  std::vector<std::int64_t> unmerged;
  Range times;
  for (const StepEntry& step : steps) {
    numbers.push_back(step.number);
    if (!step.merged) unmerged.push_back(step.number);
    if (step.time) times.include({*step.time, *step.time});
  }
  rows.push_back({"steps", steps.empty() ? "none" : std::to_string(steps.size()) + " (" + steps_text(numbers) + ")"});
  if (times.min < times.max) rows.push_back({"time", number_text(times.min) + " to " + number_text(times.max)});
  if (!unmerged.empty()) {
    rows.push_back({"unmerged", count_text(unmerged.size(), "step") + " (" + steps_text(unmerged) + ")"});
  }
  if (!survey.complete()) {
    rows.push_back({"checked", count_text(survey.checks.size(), "step") + ", evenly spread; --all-steps checks all"});
  }
  for (const StepState state : {StepState::offline, StepState::damaged}) {
    numbers.clear();
    for (const auto& [number, check] : survey.checks) {
      if (check.state == state) numbers.push_back(number);
    }
    if (numbers.empty()) continue;
    rows.push_back({state_text(state), count_text(numbers.size(), "step") + " (" + steps_text(numbers) + ")"});
  }
}

Rows overview(const Survey& survey) {
  const Description& description = survey.description;
  const Index3 size = description.box.size();
  Rows rows{{"size", std::to_string(size[0]) + " x " + std::to_string(size[1]) + " x " + std::to_string(size[2])},
            {"box", to_string(description.box)}};
  add_geometry(description.geometry, rows);
  rows.push_back({"template", description.bits.text()});
  rows.push_back({"levels", "0 to " + std::to_string(description.bits.finest_level())});
  rows.push_back({"blocks", "2^" + std::to_string(description.bits_per_block) + " samples, " +
                                std::to_string(description.blocks_per_file) + " in a file"});
  std::string ratios;
  for (const Index3& ratio : description.refinement_ratios)
    ratios += (ratios.empty() ? "" : ", then ") + to_string(ratio);
  if (!ratios.empty()) rows.push_back({"refinement", "by " + ratios});
  if (description.rate > 0) rows.push_back({"zfp rate", number_text(description.rate) + " bits a value"});
  add_steps(survey, rows);
  if (survey.stored_bytes) {
    rows.push_back({"on disk", (survey.complete() ? "" : "about ") + bytes_text(*survey.stored_bytes)});
  }
  rows.push_back({"written by", description.format_version == 0
                                    ? "another program"
                                    : "libidx, format " + std::to_string(description.format_version)});
  const std::string& obstacle = description.openvisus_obstacle;
  rows.push_back({"OpenVisus", obstacle.empty() ? "can read it" : "cannot read it: " + obstacle});
  return rows;
}

std::string range_text(const Field& field, const FieldSummary* summary) {
  if (summary == nullptr) return "never written";
  const Totals& totals = summary->value_or_magnitude;
  std::string text = field.components > 1 ? "magnitude " : "";
  const ScalarType type = field.components > 1 ? ScalarType::float64 : field.type;
  text += totals.range.empty() ? "no finite value"
                               : number_text(totals.range.min, type) + " to " + number_text(totals.range.max, type);
  if (totals.nans > 0) text += ", " + count_text(totals.nans, "NaN");
  if (totals.infinities > 0) text += ", " + count_text(totals.infinities, "infinite value");
  if (summary->error > 0) text += ", lossy within " + number_text(summary->error);
  if (summary->reduced) text += ", without some of its AMR cells";
  return text + (summary->estimated ? " (estimated)" : "");
}

Rows field_table(const Survey& survey) {
  Rows rows{{"field", "type", "units"}};
  if (survey.shown) rows.back().push_back("range in step " + std::to_string(survey.shown->step.number));
  for (const Field& field : survey.description.fields) {
    rows.push_back({field.name, type_text(field), field.units.empty() ? "-" : field.units});
    if (survey.shown) rows.back().push_back(range_text(field, survey.shown->field(field.name)));
  }
  return rows;
}

/// For the fields that are not stored whole, with one list for those that are stored alike.
Rows level_table(const Description& description, const StepSummary& summary) {
  std::map<std::vector<double>, std::vector<std::string>> fields;
  for (const FieldSummary& field : summary.fields) {
    if (!field.level_shares.empty() && field.level_shares.back() < 1) fields[field.level_shares].push_back(field.name);
  }
  Rows rows{{"stored in step " + std::to_string(summary.step.number), "levels", "stride", "of the domain"}};
  for (const auto& [shares, names] : fields) {
    std::string name = names.front() + (names.size() > 1 ? " and " + count_text(names.size() - 1, "other") : "");
    for (int first = 0, last = 0; last < std::ssize(shares); ++last) {
      if (last + 1 < std::ssize(shares) && shares[last + 1] == shares[first]) continue;
      rows.push_back({std::exchange(name, ""),
                      (first < last ? std::to_string(first) + " to " : "") + std::to_string(last),
                      to_string(description.bits.stride(last)), percent_text(shares[last])});
      first = last + 1;
    }
  }
  return rows;
}

Rows step_table(const Survey& survey) {
  Rows rows{{"step", "time", "on disk", "state"}};
  for (const StepEntry& step : survey.description.steps) {
    const StepCheck& check = survey.checks.at(step.number);
    rows.push_back({std::to_string(step.number), step.time ? number_text(*step.time) : "-",
                    check.stored_bytes.value_or(0) > 0 ? bytes_text(*check.stored_bytes) : "-",
                    state_text(check.state) + (check.problem.empty() ? "" : ": " + check.problem)});
  }
  return rows;
}

Rows attribute_table(const StepSummary& summary) {
  Rows rows{{"attribute", "value in step " + std::to_string(summary.step.number)}};
  for (const auto& [key, value] : summary.attributes) rows.push_back({key, value});
  return rows;
}

}  // namespace

void run_info(Source& source, const InfoArguments& arguments) {
  const Survey survey = take_survey(source, arguments.step, arguments.all_steps);
  if (arguments.json) {
    std::cout << survey_json(survey);
    return;
  }
  std::cout << table_text(overview(survey)) << '\n' << table_text(field_table(survey));
  if (const Rows levels = survey.shown ? level_table(survey.description, *survey.shown) : Rows{}; levels.size() > 1) {
    std::cout << '\n' << table_text(levels);
  }
  if (survey.shown && !survey.shown->attributes.empty())
    std::cout << '\n' << table_text(attribute_table(*survey.shown));
  const std::size_t steps = survey.description.steps.size();
  if (steps > 0 && (arguments.all_steps || steps <= most_listed_steps)) {
    std::cout << '\n' << table_text(step_table(survey));
  }
}

}  // namespace idx::command
