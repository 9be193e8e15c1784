#pragma once

#include <memory>

#include "convert/job.hpp"
#include "idx/communicator.hpp"

namespace idx::cli {

/// Collective.
void run_convert(const ConvertArguments& arguments, const std::shared_ptr<Communicator>& communicator);

}  // namespace idx::cli
