#pragma once

// How ranks learn the patches of their partitions, and no others.
//
// A rank belongs to every partition that its patches reach into. So only the descriptions of stray pieces are
// forwarded, and their samples go straight to that partition's aggregators.

#include <map>
#include <vector>

#include "idx/communicator.hpp"
#include "write/select/selection.hpp"

namespace idx {

using PatchLists = std::map<std::int64_t, std::vector<Patch>>;

/// All that planning needs to know about a partition.
struct PartitionInput {
  std::vector<Patch> patches;  ///< In the order of the ranks. Those of one field do not overlap.
  std::vector<int> hosts;      ///< The ranks that may aggregate, in rising order.
  bool borrows_hosts = false;  ///< Whether it is nobody's home, so that they also aggregate elsewhere.
  Selection selection{};
};

/// `patches` are in the order of the ranks. An empty one only offers its rank as an aggregator.
PartitionInput input_of(std::vector<Patch> patches, Selection selection, const Header& header);

/// Cuts one rank's patches at the partitions' faces, and marks its home.
PatchLists split_among_partitions(const std::vector<Patch>& own, const Header& header, int digits);

/// Collective. The fields that any rank has a patch of, in rising order.
std::vector<int> fields_of_step(const std::vector<Patch>& own, Communicator& communicator);

/// Collective. The inputs of the partitions that this rank belongs to. Throws on all ranks if patches overlap, or leave
/// gaps that the job does not allow. `memory` is that of `own`. It fills in what a sparse job stores.
std::map<std::int64_t, PartitionInput> share_patches(const std::vector<Patch>& own,
                                                     const std::vector<PatchMemory>& memory, const Header& header,
                                                     Job& job, const Partitioning& partitioning,
                                                     Communicator& communicator);

}  // namespace idx
