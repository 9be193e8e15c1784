#include "write/placement.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace idx {

std::map<BlockNumber, int> place_aggregators(const Tiling& tiling, const Box& domain, const Patches& patches, int ranks,
                                             int aggregators) {
  std::vector<int> eligible(aggregators);
  for (std::int64_t i = 0; i < aggregators; ++i) eligible[i] = static_cast<int>((2 * i + 1) * ranks / aggregators / 2);

  std::map<BlockNumber, int> placement;
  std::vector<std::int64_t> load(ranks);
  // Fine files have the smallest groups, so they choose first.
  const std::vector<BlockNumber> files = tiling.files_holding(domain);
  for (const BlockNumber file : files | std::views::reverse) {
    const Lattice samples = intersect(tiling.samples(file), domain);
    const std::vector<int> holders = patches.holding(samples);
    std::vector<int> candidates;
    for (const int patch : holders) {
      if (std::ranges::binary_search(eligible, patches[patch].rank)) candidates.push_back(patches[patch].rank);
    }
    const int middle = std::midpoint(patches[holders.front()].rank, patches[holders.back()].rank);
    const int chosen = std::ranges::min(candidates.empty() ? eligible : candidates, {},
                                        [&](int rank) { return std::pair(load[rank], std::abs(rank - middle)); });
    load[chosen] += samples.volume();
    placement[file] = chosen;
  }
  return placement;
}

}  // namespace idx
