#pragma once

#include "read/snapshot.hpp"

namespace idx {

/// See Dataset::verify.
VerifyReport verify_dataset(const Snapshot& snapshot, Communicator& communicator,
                            const std::function<void(double)>& progress);

}  // namespace idx
