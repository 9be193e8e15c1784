#pragma once

#include <map>

#include "write/tiling.hpp"

namespace idx {

/// The aggregator of each file, among at most `aggregators` evenly spaced ranks.
///
/// It comes from the file's group, the ranks that hold its samples, wherever the group has such a rank: then a file
/// that one rank holds alone never touches the network. Within the group, the rank with the least to write wins.
std::map<BlockNumber, int> place_aggregators(const Tiling& tiling, const Box& domain, const Patches& patches, int ranks,
                                             int aggregators);

}  // namespace idx
