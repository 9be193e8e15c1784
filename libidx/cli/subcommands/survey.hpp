#pragma once

// What `info` finds out about a dataset, apart from how it is shown.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "idx/source.hpp"

namespace idx::command {

/// Checking a step costs a file access or a round trip, so of more steps than this an even sample is checked.
inline constexpr std::size_t most_checked_steps = 100;

struct StepCheck {
  StepState state = StepState::online;
  std::string problem;
  std::optional<std::uint64_t> stored_bytes;
};

struct Survey {
  Description description;
  std::map<std::int64_t, StepCheck> checks;  ///< By step number.
  /// The step whose ranges are shown. Absent if none that was checked is online.
  std::optional<StepSummary> shown;
  /// Of all steps: scaled up from the checked ones unless `complete`. Absent if the source cannot tell.
  std::optional<std::uint64_t> stored_bytes;

  bool complete() const { return checks.size() == description.steps.size(); }
};

/// `step` is as for choose_step, but empty for the last online step.
Survey take_survey(Source& source, const std::string& step, bool all_steps);

std::string state_text(StepState state);

}  // namespace idx::command
