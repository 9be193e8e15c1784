#pragma once

#include "idx/communicator.hpp"
#include "idx/reports.hpp"

namespace idx::reading {

/// Collective. The sum of all ranks' reports.
ReadReport combine_reports(Communicator& communicator, const ReadReport& own);

}  // namespace idx::reading
