#pragma once

#include <string>

#include "idx/communicator.hpp"

namespace idx::cli {

/// Collective. Lists the damage, and throws if there is any.
void run_verify(const std::string& path, Communicator& communicator);

}  // namespace idx::cli
