#pragma once

#include <memory>
#include <string>
#include <vector>

#include "convert/target.hpp"

namespace idx::cli {

/// Collective. Writes all steps of all targets, or takes back what it can. Prints a line for each step, which names
/// the dataset unless that is `output`. Returns warnings.
std::vector<std::string> write_targets(std::vector<Target> targets, const std::string& output,
                                       const std::shared_ptr<Communicator>& communicator);

}  // namespace idx::cli
