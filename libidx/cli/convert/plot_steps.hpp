#pragma once

#include <vector>

#include "convert/job.hpp"
#include "convert/target.hpp"

namespace idx::cli {

/// For a job whose inputs are plot files, a step in each. Gives one target that holds all refinement levels, or one
/// for each. Local; it opens and checks every input.
std::vector<Target> plot_targets(const Job& job, std::vector<std::string>& warnings);

}  // namespace idx::cli
