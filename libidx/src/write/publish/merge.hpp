#pragma once

// Turns a partitioned step into standard IDX, within its directory and its generation.
//
// Readers go by the record. While that says unmerged they use only the partitions' files, so the global files can
// be written, and written again after an interruption, under their final names. Replacing the record by a rename
// is the merge's commit, and only after it do the partitions' first files go.

#include "read/step_directory.hpp"
#include "write/output/block_file.hpp"

namespace idx {

/// Collective. Merges the step in `output`'s directory, or finishes doing so. It holds about `buffer_bytes` and a
/// few blocks. Returns the record as it is afterwards. Damage to what it reads is refused before anything is removed.
StepRecord merge_step(const Header& dataset, const StepDirectory& directory, const Output& output,
                      std::int64_t buffer_bytes, Communicator& communicator);

}  // namespace idx
