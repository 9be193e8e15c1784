#include "subcommands/survey.hpp"

#include <algorithm>

#include "command/arguments.hpp"
#include "idx/dataset.hpp"

namespace idx::command {
namespace {

StepCheck check_step(Source& source, const Description& description, std::int64_t step) {
  try {
    // Asking for one field is enough, and other writers' ranges are estimated anew for each.
    const StepSummary summary = source.describe_step(step, description.fields.at(0).name);
    StepCheck check{summary.state, summary.problem, summary.stored_bytes};
    if (summary.state == StepState::online && summary.stored_bytes == 0) {
      auto* local = dynamic_cast<Dataset*>(&source);
      check.stored_bytes = local != nullptr ? std::optional(local->stored_bytes(step)) : std::nullopt;
    }
    return check;
  } catch (const Error& error) {
    // A step that is damaged, or was removed a moment ago, must not hide the rest of the dataset.
    if (error.code() == ErrorCode::damaged) return {StepState::damaged, error.what(), 0};
    if (error.code() == ErrorCode::not_found) return {StepState::offline, error.what(), 0};
    throw;
  }
}

std::optional<std::uint64_t> total_bytes(const Survey& survey) {
  std::uint64_t total = 0;
  for (const auto& [step, check] : survey.checks) {
    if (!check.stored_bytes) return std::nullopt;
    total += *check.stored_bytes;
  }
  return survey.complete() ? total : total / survey.checks.size() * survey.description.steps.size();
}

std::optional<std::int64_t> last_online_step(const Survey& survey) {
  const auto found = std::find_if(survey.checks.rbegin(), survey.checks.rend(),
                                  [](const auto& entry) { return entry.second.state == StepState::online; });
  return found == survey.checks.rend() ? std::nullopt : std::optional(found->first);
}

}  // namespace

Survey take_survey(Source& source, const std::string& step, bool all_steps) {
  Survey survey{.description = source.describe()};
  const auto& steps = survey.description.steps;
  const auto chosen = step.empty() ? std::nullopt : std::optional(choose_step(survey.description, step));

  const std::size_t count = all_steps ? steps.size() : std::min(steps.size(), most_checked_steps);
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t number = steps[i * (steps.size() - 1) / std::max<std::size_t>(count - 1, 1)].number;
    survey.checks[number] = check_step(source, survey.description, number);
  }
  if (chosen) survey.checks[*chosen] = check_step(source, survey.description, *chosen);
  survey.stored_bytes = total_bytes(survey);

  const auto shown = chosen ? chosen : last_online_step(survey);
  if (shown && survey.checks[*shown].state == StepState::online) survey.shown = source.describe_step(*shown, "");
  return survey;
}

std::string state_text(StepState state) {
  switch (state) {
    case StepState::online: return "online";
    case StepState::offline: return "offline";
    case StepState::damaged: break;
  }
  return "damaged";
}

}  // namespace idx::command
