#include "write/plan/placement.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <set>

namespace idx {
namespace {

/// How many shares each file has: one, and the spare ones go to the files with the most rounds to share.
std::vector<int> count_shares(const std::vector<FileLoad>& files, std::int64_t total) {
  std::vector<int> counts(files.size(), 1);
  std::set<std::pair<double, std::size_t>, std::greater<>> busiest;
  for (std::size_t file = 0; file < files.size(); ++file) busiest.emplace(files[file].rounds.size(), file);
  for (std::int64_t spare = total - std::ssize(files); spare > 0 && busiest.begin()->first > 1; --spare) {
    const std::size_t file = busiest.extract(busiest.begin()).value().second;
    busiest.emplace(static_cast<double>(files[file].rounds.size()) / ++counts[file], file);
  }
  return counts;
}

void place_in_group(std::span<Share> shares, const FileLoad& file, const Patches& patches,
                    const std::vector<int>& eligible, std::map<int, std::int64_t>& load) {
  const std::vector<int> holders = patches.holding(file.samples);
  std::vector<int> group;
  for (const int patch : holders) {
    const int rank = patches[patch].rank;
    if ((group.empty() || group.back() != rank) && std::ranges::binary_search(eligible, rank)) group.push_back(rank);
  }
  const std::int64_t first = patches[holders.front()].rank;
  const std::int64_t count = std::ssize(shares);
  for (std::int64_t i = count; i-- > 0;) {
    const std::int64_t aim = first + (i + 1) * (patches[holders.back()].rank - first) / (count + 1);
    shares[i].aggregator = std::ranges::min(std::ssize(group) < count ? eligible : group, {},
                                            [&](int rank) { return std::pair(load[rank], std::abs(rank - aim)); });
    load[shares[i].aggregator] += file.samples.volume() / count + 1;
  }
}

/// Negative in a gap.
int holder_of(const Index3& position, const Patches& patches) {
  const std::vector<int> holders = patches.holding({position, {1, 1, 1}, {1, 1, 1}});
  return holders.empty() ? -1 : patches[holders.front()].rank;
}

/// The index of the eligible rank that is nearest to one that holds `position`. Negative in a gap.
int nearest_to_holder(const Index3& position, const Patches& patches, const std::vector<int>& eligible) {
  const int holder = holder_of(position, patches);
  if (holder < 0) return -1;
  auto nearest = std::ranges::lower_bound(eligible, holder);
  if (nearest == eligible.end() || (nearest != eligible.begin() && holder - nearest[-1] < *nearest - holder)) --nearest;
  return static_cast<int>(nearest - eligible.begin());
}

/// `takers` has, for each round of a file, an index into `eligible`.
void add_shares(std::size_t file, const std::vector<int>& takers, const std::vector<int>& eligible,
                std::vector<Share>& shares) {
  std::map<int, std::vector<std::size_t>> rounds;
  for (std::size_t round = 0; round < takers.size(); ++round) rounds[takers[round]].push_back(round);
  const std::ptrdiff_t first = std::ssize(shares);
  for (auto& [taker, own] : rounds) shares.push_back({file, std::move(own), eligible[taker]});
  // The last round stays last in the file, where a merge looks whether the file was cut.
  std::ranges::sort(shares.begin() + first, shares.end(), {}, [](const Share& share) { return share.rounds.back(); });
}

}  // namespace

std::vector<int> spaced_among(const std::vector<int>& ranks, std::int64_t count) {
  std::vector<int> chosen(count);
  for (std::int64_t i = 0; i < count; ++i) chosen[i] = ranks[(2 * i + 1) * std::ssize(ranks) / count / 2];
  return chosen;
}

std::vector<Share> share_out_files(const std::vector<FileLoad>& files, const Patches& patches,
                                   const std::vector<int>& eligible, std::int64_t least_shares, Placement placement) {
  const std::vector<int> counts = count_shares(files, least_shares);
  std::vector<Share> shares;
  for (std::size_t file = 0; file < files.size(); ++file) {
    const auto cut = [&](std::size_t i) { return i * files[file].rounds.size() / counts[file]; };
    for (int i = 0; i < counts[file]; ++i) {
      shares.push_back({file, std::vector<std::size_t>(cut(i + 1) - cut(i))});
      std::iota(shares.back().rounds.begin(), shares.back().rounds.end(), cut(i));
    }
  }
  if (placement == Placement::uniform) {
    for (std::size_t i = 0; i < shares.size(); ++i)
      shares[i].aggregator = eligible[i * eligible.size() / shares.size()];
    return shares;
  }
  // Fine files have the smallest groups, so they choose first.
  std::map<int, std::int64_t> load;
  for (std::size_t file = files.size(), end = shares.size(); file-- > 0; end -= counts[file])
    place_in_group(std::span(shares).subspan(end - counts[file], counts[file]), files[file], patches, eligible, load);
  return shares;
}

std::vector<Share> share_out_rounds(const std::vector<FileLoad>& files, const Patches& patches,
                                    const std::vector<int>& eligible, Placement placement) {
  std::int64_t total = 0;
  std::vector<std::vector<int>> takers;
  for (const FileLoad& file : files) {
    takers.emplace_back(file.rounds.size(), -1);
    for (const FileLoad::Round& round : file.rounds) total += round.sample_bytes;
  }
  std::vector<std::int64_t> load(eligible.size());
  const auto has_room = [&](int taker, std::int64_t bytes) {
    return taker >= 0 && load[taker] + bytes <= total / std::ssize(eligible);
  };
  for (std::size_t file = files.size(); placement == Placement::localized && file-- > 0;) {
    for (std::size_t i = 0; i < takers[file].size(); ++i) {
      const FileLoad::Round& round = files[file].rounds[i];
      const int nearest = nearest_to_holder(round.middle, patches, eligible);
      if (has_room(nearest, round.sample_bytes)) load[takers[file][i] = nearest] += round.sample_bytes;
    }
  }
  // The rest goes in long runs, so that few files are shared.
  std::vector<Share> shares;
  int taker = -1;
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (std::size_t i = 0; i < takers[file].size(); ++i) {
      if (takers[file][i] >= 0) continue;
      const std::int64_t bytes = files[file].rounds[i].sample_bytes;
      if (!has_room(taker, bytes)) taker = static_cast<int>(std::ranges::min_element(load) - load.begin());
      load[takers[file][i] = taker] += bytes;
    }
    add_shares(file, takers[file], eligible, shares);
  }
  return shares;
}

std::vector<std::size_t> in_running_order(const Share& share, const FileLoad& file, const Patches& patches) {
  std::vector<std::size_t> rounds = share.rounds;
  // The last round stays last, for the merge.
  std::stable_partition(rounds.begin(), rounds.end() - 1, [&](std::size_t round) {
    return holder_of(file.rounds[round].middle, patches) != share.aggregator;
  });
  return rounds;
}

}  // namespace idx
