#pragma once

// Which rank writes which rounds.

#include <vector>

#include "idx/options.hpp"
#include "write/plan/patches.hpp"

namespace idx {

/// What placement knows about a file.
struct FileLoad {
  struct Round {
    std::int64_t bytes = 0;
    std::int64_t sample_bytes = 0;  ///< Without the padding.
    Index3 middle{};                ///< A sample in its midst.
  };

  Lattice samples;  ///< Those of the whole file that lie in the partition.
  std::vector<Round> rounds{};
};

/// The rounds of one file that one aggregator writes.
struct Share {
  std::size_t file = 0;  ///< Its index among the loads.
  std::vector<std::size_t> rounds{};
  int aggregator = 0;
};

/// `count` evenly spaced ones among the rising `ranks`.
std::vector<int> spaced_among(const std::vector<int>& ranks, std::int64_t count);

/// For full files. Each is one share, and those with the most rounds are cut until there are `least_shares`. The result
/// is in the order of the files and their rounds.
///
/// Uniform placement deals the shares out to the `eligible` ranks in that order. Localized placement takes them from
/// a file's group, the ranks that hold its samples, so a file that one rank holds alone never touches the network. In
/// a group from f to l, share i of n aims at rank f + (i + 1)(l - f) / (n + 1), and gets the nearest of those with the
/// least to write. That offsets files whose groups overlap.
std::vector<Share> share_out_files(const std::vector<FileLoad>& files, const Patches& patches,
                                   const std::vector<int>& eligible, std::int64_t least_shares, Placement placement);

/// For sparse files, whose sizes differ too much for that: no rank gets more than an equal part and one round.
/// Localized placement first gives each round to the eligible rank nearest to its holder, while that has room.
std::vector<Share> share_out_rounds(const std::vector<FileLoad>& files, const Patches& patches,
                                    const std::vector<int>& eligible, Placement placement);

/// A share's rounds in the order to run them: first those whose samples come from another rank. Ranks then wait for
/// each other while all are sending, and later not at all.
std::vector<std::size_t> in_running_order(const Share& share, const FileLoad& file, const Patches& patches);

}  // namespace idx
