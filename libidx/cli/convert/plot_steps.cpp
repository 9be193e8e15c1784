#include "convert/plot_steps.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <numeric>

#include "command/program.hpp"
#include "convert/names.hpp"
#include "convert/plot_file.hpp"
#include "convert/timeline.hpp"
#include "idx/dataset.hpp"

namespace idx::cli {
namespace {

/// What is kept of each input between the check and the writing: all but its boxes.
PlotContents outline_of(const std::string& path) {
  PlotContents contents = open_plot_file(path)->contents();
  for (PlotLevel& level : contents.levels) level.boxes.clear();
  return contents;
}

std::vector<int> variables_for(const std::vector<Field>& fields, const PlotContents& contents,
                               const std::string& path) {
  std::vector<int> variables;
  for (const Field& field : fields) {
    const auto found = std::ranges::find(contents.variables, field.name);
    if (found == contents.variables.end()) {
      throw Error(ErrorCode::not_found,
                  path + " has no variable '" + field.name + "'; choose from " + names_text(contents.variables));
    }
    variables.push_back(static_cast<int>(found - contents.variables.begin()));
  }
  return variables;
}

/// A run may gain and lose levels, but those that two files share must be the same.
void check_same_run(const PlotContents& contents, const PlotContents& deepest, const std::string& path) {
  const auto same = [](const PlotLevel& a, const PlotLevel& b) {
    return a.domain == b.domain && a.spacing == b.spacing;
  };
  if (contents.type == deepest.type && contents.origin == deepest.origin &&
      std::equal(contents.levels.begin(), contents.levels.end(), deepest.levels.begin(), same)) {
    return;
  }
  throw Error(ErrorCode::invalid_argument, path + " has another grid or type than the other inputs; convert it apart");
}

Box from_corner(Box box, const Box& domain) {
  for (int axis = 0; axis < 3; ++axis) {
    box.lo[axis] -= domain.lo[axis];
    box.hi[axis] -= domain.lo[axis];
  }
  return box;
}

/// Loads this rank's share of a level's boxes. Ranks take runs of the list, which mostly keeps neighbours together.
void load_level(PlotFile& file, int level, int refinement, const std::vector<int>& variables, double weight,
                Share& share) {
  const PlotContents& contents = file.contents();
  const auto& [domain, spacing, boxes] = contents.levels[level];
  const double cells = std::transform_reduce(boxes.begin(), boxes.end(), 0.0, std::plus{},
                                             [](const Box& box) { return static_cast<double>(box.volume()); });
  double before = 0;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const auto owner = std::min(static_cast<int>(before / cells * share.ranks), share.ranks - 1);
    before += static_cast<double>(boxes[i].volume());
    if (owner != share.rank) continue;
    PlotPatch patch = file.read(level, i, variables);
    for (std::size_t k = 0; k < variables.size(); ++k) {
      share.puts.emplace_back(
          [field = contents.variables[variables[k]], refinement, box = from_corner(boxes[i], domain),
           type = contents.type, values = std::move(patch.arrays[k]),
           layout = patch.layout](Step& step) { step.put_bytes(field, refinement, box, type, values, layout); });
    }
    share.advance(weight * static_cast<double>(boxes[i].volume()) / cells * share.ranks);
  }
}

std::vector<Moment> moments_of(const std::vector<PlotContents>& outlines) {
  std::vector<Moment> moments;
  for (const PlotContents& outline : outlines) {
    Moment& moment = moments.emplace_back(Moment{outline.time});
    if (outline.iteration) moment.attributes["iteration"] = std::to_string(*outline.iteration);
  }
  return moments;
}

/// The levels from `first` to `last`, of the inputs that have any of them.
Target target_for(const Job& job, const std::vector<PlotContents>& outlines, const PlotContents& deepest, int first,
                  int last) {
  Target target{.path = job.output, .setup = {.size = deepest.levels[last].domain.size()}, .has_own_geometry = true};
  for (std::size_t i = 0; i < job.fields.size(); ++i) {
    target.setup.fields.push_back({.name = job.fields[i], .units = job.units.empty() ? "" : job.units[i]});
  }
  if (job.fields.empty()) {
    for (const std::string& name : deepest.variables) target.setup.fields.push_back({name});
  }
  for (Field& field : target.setup.fields) field.type = deepest.type;
  target.setup.geometry = {.origin = job.origin.value_or(deepest.origin),
                           .spacing = deepest.levels[last].spacing,
                           .centring = Centring::cell};
  const std::vector<Index3> ratios = ratios_of(deepest);
  target.setup.refinement_ratios.assign(ratios.begin() + first, ratios.begin() + last);

  for (const NumberedStep& numbered : number_steps(job, moments_of(outlines), target.warnings)) {
    const PlotContents& outline = outlines[numbered.index];
    const std::string& path = job.inputs[numbered.index];
    const int finest = std::min(last, static_cast<int>(outline.levels.size()) - 1);
    if (finest < first) continue;
    TargetStep step{numbered.number, numbered.setup};
    step.setup.partial = first > 0;
    step.load = [=, variables = variables_for(target.setup.fields, outline, path)](Share& share) {
      const auto file = open_plot_file(path);
      if (std::ssize(file->contents().levels) <= finest || file->contents().variables != outline.variables) {
        throw Error(ErrorCode::stale, path + " has changed meanwhile; convert it again");
      }
      try {
        for (int level = first; level <= finest; ++level) {
          load_level(*file, level, level - first, variables, 1.0 / (finest - first + 1), share);
        }
      } catch (const Error& error) {
        throw error.in(path);
      }
    };
    target.steps.push_back(std::move(step));
  }
  return target;
}

/// A run that has lost levels goes on in the dataset that has them.
Target with_existing_levels(Target target) {
  if (!std::filesystem::exists(target.path)) return target;
  const std::vector<Index3> existing = Dataset(target.path).describe().refinement_ratios;
  std::vector<Index3>& ratios = target.setup.refinement_ratios;
  if (std::ranges::mismatch(ratios, existing).in1 != ratios.end()) return target;
  for (const Index3& ratio : std::span(existing).subspan(ratios.size())) {
    for (int axis = 0; axis < 3; ++axis) {
      target.setup.size[axis] *= ratio[axis];
      target.setup.geometry.spacing[axis] /= static_cast<double>(ratio[axis]);
    }
  }
  ratios = existing;
  return target;
}

/// Without --field, the variables are those of the deepest file.
void warn_of_other_variables(const std::vector<PlotContents>& outlines, const PlotContents& deepest,
                             std::vector<std::string>& warnings) {
  std::vector<std::string> others;
  for (const PlotContents& outline : outlines) {
    for (const std::string& name : outline.variables) {
      if (std::ranges::count(deepest.variables, name) + std::ranges::count(others, name) == 0) others.push_back(name);
    }
  }
  if (others.empty()) return;
  warnings.push_back("left out, as only some inputs have it: " + names_text(others) +
                     "; convert those inputs again, with --step and --overwrite");
}

bool fits_one_dataset(const Index3& ratio) {
  return std::ranges::all_of(ratio, [](std::int64_t n) { return std::has_single_bit(static_cast<std::uint64_t>(n)); });
}

}  // namespace

std::vector<Target> plot_targets(const Job& job, std::vector<std::string>& warnings) {
  std::vector<PlotContents> outlines;
  if (job.spacing) throw command::UsageError("a plot file has a spacing for each level; leave out --spacing");
  if (!job.axes.empty() || !job.fills.empty()) throw command::UsageError("--axes and --fill are not for plot files");
  if (job.units.size() > job.fields.size()) throw command::UsageError("--units needs a --field to belong to");
  std::ranges::transform(job.inputs, std::back_inserter(outlines), outline_of);
  const PlotContents& deepest =
      *std::ranges::max_element(outlines, {}, [](const auto& one) { return one.levels.size(); });
  for (std::size_t i = 0; i < outlines.size(); ++i) check_same_run(outlines[i], deepest, job.inputs[i]);
  if (job.fields.empty()) warn_of_other_variables(outlines, deepest, warnings);

  const std::vector<Index3> ratios = ratios_of(deepest);
  const auto odd = std::ranges::find_if_not(ratios, fits_one_dataset);
  const auto finest = static_cast<int>(ratios.size());
  if (odd == ratios.end() && !job.separate_levels)
    return {with_existing_levels(target_for(job, outlines, deepest, 0, finest))};

  std::vector<Target> targets;
  for (int level = 0; level <= finest; ++level) {
    Target& target = targets.emplace_back(target_for(job, outlines, deepest, level, level));
    target.path.insert(target.path.rfind(".idx"), "-level" + std::to_string(level));
  }
  if (!job.separate_levels) {
    warnings.push_back("the refinement ratio " + idx::to_string(*odd) +
                       " is no power of two, so each level has a dataset of its own, " + targets.front().path + " to " +
                       targets.back().path);
  }
  // Levels with gaps refuse more options than level 0, and should do so before anything is written.
  std::ranges::reverse(targets);
  return targets;
}

}  // namespace idx::cli
