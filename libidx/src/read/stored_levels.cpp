#include "read/stored_levels.hpp"

#include <algorithm>

namespace idx {
namespace {

std::vector<Coverage> finest_first(std::vector<Coverage> stored) {
  std::ranges::stable_sort(stored, std::greater{}, &Coverage::level);
  return stored;
}

std::vector<Box> boxes_of(const std::vector<Coverage>& stored) {
  std::vector<Box> boxes(stored.size());
  std::ranges::transform(stored, boxes.begin(), &Coverage::box);
  return boxes;
}

/// Adds to `rest` the up to six boxes that are left of `box` without `hole`.
void cut_out(Box box, const Box& hole, std::vector<Box>& rest) {
  if (intersect(box, hole).empty()) return rest.push_back(box);
  for (int axis = 0; axis < 3; ++axis) {
    if (box.lo[axis] < hole.lo[axis]) box.lo[axis] = rest.emplace_back(box).hi[axis] = hole.lo[axis];
    if (box.hi[axis] > hole.hi[axis]) box.hi[axis] = rest.emplace_back(box).lo[axis] = hole.hi[axis];
  }
}

}  // namespace

StoredLevels::StoredLevels(std::vector<Coverage> stored)
    : stored_(finest_first(std::move(stored))), index_(boxes_of(stored_)) {}

int StoredLevels::finest_in(const Box& box) const {
  const std::vector<int> found = index_.meeting(box);
  return found.empty() ? -1 : stored_[found.front()].level;
}

// Each place counts for the first box that holds it. The largest box, which mostly comes last and holds all the
// others, is not cut up by them: the whole domain is what it leaves.
std::vector<double> StoredLevels::shares(const Box& domain, int finest_level) const {
  std::vector<double> shares(finest_level + 1);
  std::int64_t covered = 0;
  for (int i = 0; i < std::ssize(stored_) && covered < domain.volume(); ++i) {
    if (stored_[i].box.contains(domain)) {
      covered = domain.volume();
    } else {
      std::vector<Box> own{intersect(stored_[i].box, domain)};
      for (const int other : index_.meeting(stored_[i].box)) {
        if (other >= i) break;
        std::vector<Box> rest;
        for (const Box& box : own) cut_out(box, stored_[other].box, rest);
        own = std::move(rest);
      }
      for (const Box& box : own) covered += box.empty() ? 0 : box.volume();
    }
    std::fill_n(shares.begin(), std::clamp(stored_[i].level, 0, finest_level) + 1,
                static_cast<double>(covered) / static_cast<double>(domain.volume()));
  }
  return shares;
}

}  // namespace idx
