#pragma once

// Asks a source about one step's values. Both calls wait for it.

#include "idx/source.hpp"
#include "model/bricks/values.hpp"

namespace idx::viewer {

/// Throws if the field or the step is unknown, or if the step is not online.
StepValues survey_values(Source& source, const Description& description, const Quantity& quantity, std::int64_t step);

/// Sets only `range` and `estimated`.
StepValues survey_range(Source& source, const Quantity& quantity, std::int64_t step);

}  // namespace idx::viewer
