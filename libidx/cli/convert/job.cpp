#include "convert/job.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "command/program.hpp"
#include "convert/plot_file.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

using command::count_text;
using command::UsageError;

constexpr std::int64_t largest_int = std::numeric_limits<std::int32_t>::max();

/// "float32" or "float32[3]".
Field parse_dtype(std::string_view text) {
  std::int64_t components = 1;
  if (const auto open = text.find('['); open != std::string_view::npos && text.ends_with(']')) {
    components = command::parse_number("--dtype T[N]", text.substr(open + 1, text.size() - open - 2));
    text = text.substr(0, open);
  }
  if (components < 1 || components > largest_int) throw UsageError("--dtype T[N] takes N from 1 to 2^31 - 1");
  try {
    return {.type = parse_scalar_type(text), .components = static_cast<int>(components)};
  } catch (const Error& error) {
    throw UsageError(error.in("--dtype").what());
  }
}

InputHints hints_for(const ConvertArguments& arguments, const std::vector<std::string>& inputs) {
  InputHints hints;
  if (!arguments.dims.empty()) hints.size = command::parse_index3("--dims", arguments.dims);
  if (!arguments.dtype.empty()) hints.field = parse_dtype(arguments.dtype);
  if (const auto raw = std::ranges::find_if(inputs, is_raw); raw != inputs.end() && !(hints.size && hints.field)) {
    throw UsageError(*raw + " is read as raw samples, so it needs --dims NX,NY,NZ and --dtype T");
  }
  return hints;
}

std::vector<std::string> names_for_arrays(const ConvertArguments& arguments, std::size_t inputs) {
  auto names = arguments.fields.empty() ? std::vector<std::string>{"data"} : arguments.fields;
  if (names.size() != 1 && names.size() != inputs) {
    throw UsageError(count_text(names.size(), "field name") + " for " + count_text(inputs, "input") +
                     "; give --field once for each input (one step), or once for all (consecutive steps)");
  }
  return names;
}

bool are_plot_files(const ConvertArguments& arguments, const std::vector<std::string>& inputs) {
  // With these, a name that ends in .h5 is raw like any other.
  const bool described = !arguments.dims.empty() || !arguments.dtype.empty();
  if (described || std::ranges::none_of(inputs, is_plot_file)) {
    if (arguments.separate_levels) throw UsageError("--separate-levels is for AMReX and Chombo plot files");
    return false;
  }
  if (!arguments.spacing.empty()) throw UsageError("a plot file has a spacing for each level; leave out --spacing");
  return true;
}

std::vector<Field> fields_for(const ConvertArguments& arguments, const std::vector<std::string>& names) {
  if (!arguments.units.empty() && arguments.units.size() != names.size()) {
    throw UsageError("give --units once for each field, or not at all");
  }
  std::vector<Field> fields;
  for (const std::string& name : names) {
    if (name.empty()) throw UsageError("--field takes a name that is not empty");
    if (std::ranges::count(names, name) > 1) throw UsageError("--field '" + name + "' is given twice");
    fields.push_back({.name = name, .units = arguments.units.empty() ? "" : arguments.units[fields.size()]});
  }
  return fields;
}

std::vector<StepJob> steps_for(const ConvertArguments& arguments, const std::vector<std::string>& inputs,
                               std::size_t fields) {
  const std::int64_t first = command::parse_number("--step", arguments.step);
  const auto count = static_cast<std::int64_t>(inputs.size() / fields);
  if (first < 0 || first > largest_int - (count - 1)) throw UsageError("--step numbers run from 0 to 2^31 - 1");
  const auto& times = arguments.times;
  if (!times.empty() && std::ssize(times) != count) {
    throw UsageError("--time has " + count_text(times.size(), "value") + " for " + count_text(count, "step"));
  }
  if (!std::ranges::all_of(times, [](double time) { return std::isfinite(time); })) {
    throw UsageError("--time takes finite numbers");
  }
  std::vector<StepJob> steps;
  steps.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) {
    steps.push_back({.number = first + i,
                     .time = times.empty() ? std::nullopt : std::optional(times[i]),
                     .paths = {inputs.begin() + i * fields, inputs.begin() + (i + 1) * fields}});
  }
  return steps;
}

}  // namespace

Job job_for(const ConvertArguments& arguments) {
  if (arguments.files.size() < 2 || !arguments.files.back().ends_with(".idx")) {
    throw UsageError("name the inputs and then the output, which ends in .idx");
  }
  const std::vector<std::string> inputs(arguments.files.begin(), arguments.files.end() - 1);
  const bool plots = are_plot_files(arguments, inputs);
  Job job{.output = arguments.files.back(),
          .fields = fields_for(arguments, plots ? arguments.fields : names_for_arrays(arguments, inputs.size())),
          .hints = plots ? InputHints{} : hints_for(arguments, inputs),
          .options = command::parse_settings(arguments.settings),
          .overwrite = arguments.overwrite,
          .of_plot_files = plots,
          .separate_levels = arguments.separate_levels};
  job.steps = steps_for(arguments, inputs, plots ? 1 : job.fields.size());
  if (!arguments.origin.empty()) job.origin = command::parse_vector3("--origin", arguments.origin);
  if (!arguments.spacing.empty()) job.spacing = command::parse_vector3("--spacing", arguments.spacing);
  if (job.spacing && std::ranges::min(*job.spacing) <= 0) throw UsageError("--spacing takes positive numbers");
  return job;
}

}  // namespace idx::cli
