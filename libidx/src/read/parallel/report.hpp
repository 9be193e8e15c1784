#pragma once

#include "idx/communicator.hpp"
#include "idx/read.hpp"

namespace idx::reading {

/// Adds up the counts, and keeps the first warning of each kind. Throws ErrorCode::stale if the generations differ.
void add_report(ReadReport& total, const ReadReport& part);

/// Collective. The sum of all ranks' reports.
ReadReport combine_reports(Communicator& communicator, const ReadReport& own);

}  // namespace idx::reading
