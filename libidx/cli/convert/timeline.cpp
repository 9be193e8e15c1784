#include "convert/timeline.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "command/output.hpp"
#include "command/program.hpp"
#include "convert/names.hpp"
#include "convert/time_units.hpp"

namespace idx::cli {
namespace {

using command::count_text;
using command::UsageError;

std::optional<double> time_of(const InputStep& step) { return step.moment.time; }

}  // namespace

void Timeline::Steps::add(const Key& key, InputStep step) {
  std::vector<std::size_t>& candidates = at[key];
  const auto clashes = [&](std::size_t index) {
    return std::ranges::any_of(step.fields,
                               [&](const auto& field) { return list[index].fields.contains(field.first); });
  };
  const auto free = std::find_if(candidates.rbegin(), candidates.rend(), clashes).base();
  if (free != candidates.end()) return list[*free].fields.merge(step.fields);
  candidates.push_back(list.size());
  list.push_back(std::move(step));
}

Moment Timeline::in_common_units(Moment moment, std::size_t input) {
  for (auto& [name, value] : moment.attributes) value = as_utf8(value);
  const auto units = moment.attributes.find("time_units");
  if (!moment.time || units == moment.attributes.end() || !job_.times.empty()) return moment;
  if (!time_units_) time_units_ = units->second;
  convert_time(moment.time, moment.attributes, *time_units_, job_.inputs[input]);
  return moment;
}

void Timeline::add_input(std::size_t input, const std::vector<Variable>& variables,
                         const std::map<std::size_t, std::string>& chosen) {
  Steps steps;
  std::map<std::string, Provenance> constant;
  for (const auto& [index, name] : chosen) {
    const std::vector<Moment>& moments = variables[index].moments;
    if (moments.empty()) constant[name] = {input, index};
    for (std::size_t i = 0; i < moments.size(); ++i) {
      const Moment moment = in_common_units(moments[i], input);
      steps.add({moment.time, moment.number, moment.attributes},
                {moment, {{name, {input, index, i, moments[i].time, moments[i].number}}}});
    }
  }
  if (steps.list.empty()) steps.list.emplace_back();
  for (InputStep& step : steps.list) {
    step.fields.insert(constant.begin(), constant.end());
    of_inputs_.push_back(std::move(step));
  }
}

std::vector<InputStep> Timeline::finish(std::vector<std::string>& warnings) {
  std::map<std::string, std::size_t> occurrences;
  for (const InputStep& step : of_inputs_) {
    for (const auto& field : step.fields) ++occurrences[field.first];
  }
  const bool has_times =
      std::ranges::any_of(of_inputs_, [](const InputStep& step) { return time_of(step).has_value(); });
  Steps steps;
  std::map<std::string, Provenance> constant;
  for (InputStep& step : of_inputs_) {
    // A file of masks or heights, beside files with times.
    const auto stands_alone = [&](const auto& field) { return occurrences[field.first] == 1; };
    if (has_times && !time_of(step) && !step.moment.number && std::ranges::all_of(step.fields, stands_alone)) {
      constant.merge(step.fields);
    } else {
      const Key key{time_of(step), step.moment.number, {}};
      steps.add(key, std::move(step));
    }
  }
  std::vector<InputStep> list = std::move(steps.list);
  for (InputStep& step : list) step.fields.insert(constant.begin(), constant.end());

  const auto goes_by_time = [](const InputStep& step) { return time_of(step) && !step.moment.number; };
  const bool runs_backwards = job_.inputs.size() == 1 && std::ranges::is_sorted(list, std::greater{}, time_of);
  if (!job_.keep_order && job_.times.empty() && std::ranges::all_of(list, goes_by_time) && !runs_backwards &&
      !std::ranges::is_sorted(list, {}, time_of)) {
    std::ranges::stable_sort(list, {}, time_of);
    warnings.emplace_back("the steps were put in the order of their times; --keep-order keeps that of the inputs");
  }
  return list;
}

std::vector<NumberedStep> number_steps(const Job& job, const std::vector<Moment>& moments,
                                       std::vector<std::string>& warnings) {
  const bool are_numbered =
      std::ranges::all_of(moments, [](const Moment& moment) { return moment.number.has_value(); });
  std::vector<NumberedStep> steps;
  std::set<std::int64_t> numbers;
  for (std::size_t i = 0; i < moments.size(); ++i) {
    const std::int64_t number = are_numbered ? *moments[i].number : static_cast<std::int64_t>(i);
    if (!job.takes_step(number)) continue;
    steps.push_back(
        {i, number, {.time = moments[i].time, .overwrite = job.overwrite, .attributes = moments[i].attributes}});
    numbers.insert(number);
  }
  if (steps.empty()) {
    throw Error(ErrorCode::not_found, "--steps names none of the inputs' " + count_text(moments.size(), "step"));
  }
  if (!job.times.empty() && job.times.size() != steps.size()) {
    throw UsageError("--time has " + count_text(job.times.size(), "value") + " for " +
                     count_text(steps.size(), "step"));
  }
  if (!job.first_step && numbers.size() < steps.size()) {
    warnings.emplace_back("some of the inputs' steps have the same number, so all were numbered from 0");
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    NumberedStep& step = steps[i];
    if (job.first_step || numbers.size() < steps.size())
      step.number = job.first_step.value_or(0) + static_cast<std::int64_t>(i);
    if (step.number > std::numeric_limits<std::int32_t>::max())
      throw UsageError("--step numbers run from 0 to 2^31 - 1");
    if (job.times.empty()) continue;
    step.setup.time = job.times[i];
    step.setup.attributes.erase("time_units");
    step.setup.attributes.erase("calendar");
  }
  return steps;
}

}  // namespace idx::cli
