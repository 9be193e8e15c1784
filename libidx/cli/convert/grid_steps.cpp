#include "convert/grid_steps.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "convert/choice.hpp"
#include "convert/grids.hpp"
#include "convert/input.hpp"
#include "convert/loader.hpp"
#include "convert/names.hpp"
#include "convert/timeline.hpp"
#include "convert/unpacker.hpp"

namespace idx::cli {
namespace {

Target target_for(const Job& job, const Grid& grid, const std::vector<InputStep>& steps,
                  const std::vector<NumberedStep>& numbered) {
  Target target{
      .path = job.output,
      .setup = {.size = grid.size, .fields = grid.fields, .geometry = grid.geometry.value_or(overridden({}, job))},
      .has_own_geometry = grid.geometry.has_value()};
  const auto loader = std::make_shared<Loader>(job, grid);
  std::map<std::string, Provenance> latest;
  for (const auto& [index, number, setup] : numbered) {
    std::map<std::string, Provenance> fields;
    for (const Field& field : grid.fields) {
      if (const auto found = steps[index].fields.find(field.name); found != steps[index].fields.end())
        fields.insert(*found);
    }
    // A grid on which nothing changes needs one step.
    if (fields.empty() || fields == latest) continue;
    latest = fields;
    target.steps.push_back({number, setup, [loader, fields](Share& share) { loader->load(fields, share); }});
    if (!grid.axis_units.empty()) target.steps.back().setup.attributes["axis_units"] = as_utf8(grid.axis_units);
  }
  return target;
}

/// OUTPUT-FIELD.idx, after its first field.
void name_other_grid(Target& target, std::set<std::string>& taken) {
  constexpr std::size_t longest = 64;
  std::string stem = target.setup.fields.front().name.substr(0, longest);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  // Some file systems ignore case.
  while (!taken.insert(lower_case(stem)).second) stem += '_';
  target.path.insert(target.path.rfind(".idx"), "-" + stem);
  std::vector<std::string> names;
  std::ranges::transform(target.setup.fields, std::back_inserter(names), &Field::name);
  target.warnings.push_back("another grid, of " + to_string(target.setup.size) + " samples, went into " + target.path +
                            ", with " + names_text(names) + "; --field takes fewer");
}

}  // namespace

std::vector<Target> grid_targets(const Job& job) {
  Remarks remarks;
  Choice choice(job, remarks);
  Grids grids(job, remarks);
  Timeline timeline(job);
  for (std::size_t input = 0; input < job.inputs.size(); ++input) {
    const std::unique_ptr<GridFile> file = open_grid_file(job.inputs[input], job);
    const std::vector<Variable>& variables = file->variables();
    std::map<std::size_t, std::string> names;
    for (auto& [index, field] : choice.fields_of(input, variables)) {
      field.type = Unpacker(variables[index], job).type();
      grids.add(job.inputs[input], variables[index], field);
      names[index] = field.name;
    }
    timeline.add_input(input, variables, names);
  }
  choice.check_all_found();

  std::vector<std::string> warnings = remarks.lines();
  const std::vector<InputStep> steps = timeline.finish(warnings);
  std::vector<Moment> moments;
  std::ranges::transform(steps, std::back_inserter(moments), &InputStep::moment);
  const std::vector<NumberedStep> numbered = number_steps(job, moments, warnings);
  if (job.first_step && !job.steps && moments.size() > job.inputs.size()) {
    warnings.emplace_back("--step gave the first new step its number; to choose among the inputs' steps, use --steps");
  }
  std::vector<Target> targets;
  std::set<std::string> taken;
  for (const Grid& grid : grids.finish()) {
    Target target = target_for(job, grid, steps, numbered);
    if (target.steps.empty()) continue;
    if (!targets.empty()) name_other_grid(target, taken);
    targets.push_back(std::move(target));
  }
  targets.front().warnings = std::move(warnings);
  return targets;
}

}  // namespace idx::cli
