#pragma once

#include <vector>

#include "convert/job.hpp"
#include "convert/target.hpp"

namespace idx::cli {

/// For a job whose inputs are no plot files. Gives a target for each grid. Local; it opens and checks every input.
std::vector<Target> grid_targets(const Job& job);

}  // namespace idx::cli
