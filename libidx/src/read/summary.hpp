#pragma once

#include "read/snapshot.hpp"

namespace idx {

/// For one field or, if `field` is empty, for all. An offline or damaged step is a state here, and not an error.
StepSummary summarize_step(const Snapshot& snapshot, const StepEntry& step, const std::string& field);

}  // namespace idx
