#include "convert/job.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "command/program.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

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

int parse_count(const std::string& option, const std::string& text) {
  const std::int64_t number = command::parse_number(option, text);
  if (number < 0 || number > largest_int) throw UsageError(option + " takes a number from 0 to 2^31 - 1");
  return static_cast<int>(number);
}

void check_axes(const std::string& letters) {
  const auto repeats = [&](char role) { return std::ranges::count(letters, role) > 1; };
  const bool components_are_apart =
      letters.find('c', letters.find_first_not_of('c', letters.find('c'))) != std::string::npos;
  if (letters.size() < 2 || letters.find_first_not_of("xyztc") != std::string::npos ||
      std::ranges::any_of(std::string_view("xyzt"), repeats) || components_are_apart) {
    throw UsageError(
        "--axes takes a letter for each dimension, the slowest first, such as tzyx: x, y, z, t for time, "
        "and c for components. Only c may repeat, side by side");
  }
}

void check(const PlainArguments& arguments) {
  const std::vector<std::string>& names = arguments.fields;
  for (const std::string& name : names) {
    if (name.empty()) throw UsageError("--field takes a name that is not empty");
    if (std::ranges::count(names, name) > 1) throw UsageError("--field '" + name + "' is given twice");
  }
  if (!arguments.units.empty() && arguments.units.size() != std::max<std::size_t>(1, names.size())) {
    throw UsageError("give --units once for each --field, or not at all");
  }
  if (!std::ranges::all_of(arguments.times, [](double time) { return std::isfinite(time); })) {
    throw UsageError("--time takes finite numbers");
  }
  std::ranges::for_each(arguments.axes, check_axes);
  command::parse_settings(arguments.settings);
}

DatasetPart part_for(const ConvertArguments& arguments) {
  DatasetPart part;
  if (!arguments.box.empty()) part.box = command::parse_box("--box", arguments.box);
  if (!arguments.level.empty()) part.level = parse_count("--level", arguments.level);
  if (!arguments.stride.empty()) part.stride = command::parse_index3("--stride", arguments.stride);
  if (arguments.missing == "fill") part.missing = OnMissing::fill;
  if (arguments.missing == "coarser") part.missing = OnMissing::coarser;
  if (arguments.missing == "error") part.missing = OnMissing::error;
  if (arguments.damaged == "fill") part.damaged = OnDamage::fill;
  return part;
}

}  // namespace

bool Job::takes_step(std::int64_t number) const {
  return !steps || (number >= steps->first && number <= steps->last && (number - steps->first) % steps->stride == 0);
}

Job job_for(const ConvertArguments& arguments) {
  if (arguments.files.size() < 2 || !arguments.files.back().ends_with(".idx")) {
    throw UsageError("name the inputs and then the output, which ends in .idx");
  }
  check(arguments);
  Job job;
  static_cast<PlainArguments&>(job) = arguments;
  job.inputs.assign(arguments.files.begin(), arguments.files.end() - 1);
  job.output = arguments.files.back();
  job.part = part_for(arguments);
  if (!arguments.step.empty()) job.first_step = parse_count("--step", arguments.step);
  if (!arguments.steps.empty()) job.steps = command::parse_step_range("--steps", arguments.steps);
  if (!arguments.dims.empty()) job.size = command::parse_index3("--dims", arguments.dims);
  if (!arguments.dtype.empty()) job.sample = parse_dtype(arguments.dtype);
  if (!arguments.origin.empty()) job.origin = command::parse_vector3("--origin", arguments.origin);
  if (!arguments.spacing.empty()) job.spacing = command::parse_vector3("--spacing", arguments.spacing);
  if (job.spacing && std::ranges::min(*job.spacing) <= 0) throw UsageError("--spacing takes positive numbers");
  return job;
}

}  // namespace idx::cli
