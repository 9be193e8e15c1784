#pragma once

#include <map>
#include <vector>

#include "write/plan/plan.hpp"

namespace idx {

using Rounds = std::vector<std::vector<Tile>>;

/// Groups tiles, in their order, into rounds of at most `round_bytes`.
Rounds group_into_rounds(const std::vector<Tile>& tiles, const Header& header, std::int64_t round_bytes);

/// What a file holds: boxes of blocks, coarse to fine, each with the fields that have it.
using FileContents = std::vector<std::pair<BlockBox, const StoredFields*>>;

/// Only the files that exist.
std::map<BlockNumber, FileContents> contents_of_files(const Partition& partition,
                                                      const std::vector<StoredFields>& stored);

/// Cuts a file into tiles, and groups those into rounds. `round_bytes` is at least one block of any of the fields.
Rounds rounds_of_file(const Partition& partition, const FileContents& contents, std::int64_t round_bytes);

}  // namespace idx
