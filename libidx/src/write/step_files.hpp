#pragma once

#include <vector>

#include "format/step_record.hpp"
#include "write/block_file.hpp"
#include "write/chunk_plan.hpp"
#include "write/exchange.hpp"

namespace idx {

/// Collective. Writes all of a step into its directory: the blocks, the range pyramid and the record. `record` comes
/// with the step, its attributes and its partitioning. Afterwards it is complete on rank 0, and lacks only the
/// fields elsewhere.
void write_step_files(const Header& header, const Options& options, const Job& job, const Output& output,
                      const std::vector<PatchMemory>& puts, const ChunkPlan& chunks, Exchange& exchange,
                      Communicator& communicator, StepRecord& record, CommitReport& report);

}  // namespace idx
