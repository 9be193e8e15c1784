#pragma once

#include <string>
#include <vector>

#include "config/announcer.hpp"
#include "format/step_record.hpp"
#include "write/plan/step_plan.hpp"

namespace idx {

/// Collective, for a published step. Combines the ranks' figures: those in their reports so far, and those of their
/// plans. Returns what else the log wants to know.
StepFacts complete_report(const StepPlan& plan, const StepRecord& record, Communicator& communicator,
                          CommitReport& report);

/// Collective. Every rank ends up with rank 0's.
void broadcast_warnings(std::vector<std::string>& warnings, Communicator& communicator);

}  // namespace idx
