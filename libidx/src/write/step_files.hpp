#pragma once

#include <vector>

#include "format/step_record.hpp"
#include "write/block_writer.hpp"
#include "write/exchange.hpp"

namespace idx {

/// Collective. Writes all of a step into its staging directory: the blocks, the range pyramid and the record.
/// `record` comes with the step and its attributes. Returns the bytes stored, on rank 0.
std::uint64_t write_step_files(const Header& header, const Options& options, const Staging& staging, StepRecord record,
                               const Patches& patches, const std::vector<PatchMemory>& memory, Exchange& exchange,
                               Communicator& communicator);

}  // namespace idx
