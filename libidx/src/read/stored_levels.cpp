#include "read/stored_levels.hpp"

#include <algorithm>

#include "format/coverage.hpp"

namespace idx {
namespace {

std::vector<Coverage> finest_first(std::vector<Coverage> stored) {
  std::ranges::stable_sort(stored, std::greater{}, &Coverage::level);
  return stored;
}

}  // namespace

StoredLevels::StoredLevels(std::vector<Coverage> stored)
    : stored_(finest_first(std::move(stored))), index_(boxes_of(stored_)) {}

int StoredLevels::finest_in(const Box& box) const {
  const std::vector<int> found = index_.meeting(box);
  return found.empty() ? -1 : stored_[found.front()].level;
}

std::vector<double> StoredLevels::shares(const Box& domain, int finest_level) const {
  std::vector<std::int64_t> samples(finest_level + 1);
  for_each_topmost(domain, boxes_of(stored_), [&](const Box& piece, int i) {
    for (int level = 0; level <= std::min(stored_[i].level, finest_level); ++level) samples[level] += piece.volume();
  });
  std::vector<double> shares(samples.size());
  std::ranges::transform(samples, shares.begin(), [&](std::int64_t count) {
    return static_cast<double>(count) / static_cast<double>(domain.volume());
  });
  return shares;
}

}  // namespace idx
