#pragma once

#include <vector>

#include "idx/options.hpp"
#include "write/patches.hpp"

namespace idx {

/// One aggregator's share of a file.
struct Share {
  Lattice file_samples;  ///< Those of the whole file that lie in the partition.
  int part = 0;          ///< Of `parts`.
  int parts = 1;
};

/// An aggregator for each share, from `count` evenly spaced ones among the rising `ranks`. The shares are in the
/// order of the files.
///
/// Uniform placement deals them out in that order. Localized placement takes them from a file's group, the ranks
/// that hold its samples, so a file that one rank holds alone never touches the network. In a group from f to l,
/// share i of n aims at rank f + (i + 1)(l - f) / (n + 1), and gets the nearest of those with the least to write.
/// That offsets files whose groups overlap.
std::vector<int> place_aggregators(const std::vector<Share>& shares, const Patches& patches,
                                   const std::vector<int>& ranks, std::int64_t count, Placement placement);

}  // namespace idx
