#pragma once

#include "convert/job.hpp"
#include "convert/target.hpp"

namespace idx::cli {

/// For a job whose inputs each hold one field of one step. Local; it checks every input.
Target array_target(const Job& job);

}  // namespace idx::cli
