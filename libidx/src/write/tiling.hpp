#pragma once

#include <vector>

#include "write/plan.hpp"

namespace idx {

using Rounds = std::vector<std::vector<Tile>>;

/// Groups tiles, in their order, into rounds of at most `round_bytes`.
Rounds group_into_rounds(const std::vector<Tile>& tiles, const Header& header, std::int64_t round_bytes);

/// Cuts a partition's file into tiles of the job's fields, and groups those into rounds. `round_bytes` is at least
/// one block of any of the fields.
Rounds rounds_of_file(const Partition& partition, BlockNumber file, const Job& job, std::int64_t round_bytes);

}  // namespace idx
