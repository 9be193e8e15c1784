#pragma once

// How ranks learn the patches of their partitions, and no others.
//
// A rank belongs to every partition that its patches reach into. So only the descriptions of stray pieces are
// forwarded, and their samples go straight to that partition's aggregators.

#include <map>
#include <vector>

#include "idx/communicator.hpp"
#include "write/job.hpp"
#include "write/patches.hpp"

namespace idx {

using PatchLists = std::map<std::int64_t, std::vector<Patch>>;

/// Cuts one rank's patches at the partitions' faces, and marks its home.
PatchLists split_among_partitions(const std::vector<Patch>& own, const Header& header, int digits);

/// Collective. The fields that any rank has a patch of, in rising order.
std::vector<int> fields_of_step(const std::vector<Patch>& own, Communicator& communicator);

/// Collective. The complete lists of the partitions that this rank belongs to. Throws on all ranks unless the
/// patches cover each partition exactly once.
PatchLists share_patches(const std::vector<Patch>& own, const Header& header, const Job& job, int digits,
                         Communicator& communicator);

}  // namespace idx
