#pragma once

#include "read/snapshot.hpp"

namespace idx {

/// The best `most` matches in one step. They are the extremes for `max` and `min`, and otherwise the first by z, y
/// and x. `truncated` is left alone.
FindResult find_in_step(const Snapshot& snapshot, StepReader& reader, std::int64_t step, const FindRequest& request,
                        std::int64_t most, int threads);

}  // namespace idx
