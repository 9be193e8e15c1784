#include "write/placement.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace idx {

std::vector<int> place_aggregators(const std::vector<Share>& shares, const Patches& patches,
                                   const std::vector<int>& ranks, std::int64_t count, Placement placement) {
  std::vector<int> eligible(count);
  for (std::int64_t i = 0; i < count; ++i) eligible[i] = ranks[(2 * i + 1) * std::ssize(ranks) / count / 2];
  std::vector<int> chosen(shares.size());
  if (placement == Placement::uniform) {
    for (std::size_t i = 0; i < shares.size(); ++i) chosen[i] = eligible[i * eligible.size() / shares.size()];
    return chosen;
  }

  std::map<int, std::int64_t> load;
  // Fine files have the smallest groups, so they choose first.
  for (std::size_t i = shares.size(); i-- > 0;) {
    const Share& share = shares[i];
    const std::vector<int> holders = patches.holding(share.file_samples);
    std::vector<int> group;
    for (const int patch : holders) {
      const int rank = patches[patch].rank;
      if ((group.empty() || group.back() != rank) && std::ranges::binary_search(eligible, rank)) group.push_back(rank);
    }
    const std::int64_t first = patches[holders.front()].rank;
    const std::int64_t aim = first + (share.part + 1) * (patches[holders.back()].rank - first) / (share.parts + 1);
    chosen[i] = std::ranges::min(std::ssize(group) < share.parts ? eligible : group, {},
                                 [&](int rank) { return std::pair(load[rank], std::abs(rank - aim)); });
    load[chosen[i]] += share.file_samples.volume() / share.parts + 1;
  }
  return chosen;
}

}  // namespace idx
