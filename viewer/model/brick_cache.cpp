#include "model/brick_cache.hpp"

#include <limits>

namespace idx::viewer {

void BrickCache::plan(const FieldVersion& version, const ViewPlan& plan) {
  for (const auto& [samples, rank] : planned_) {
    const auto entry = entries_.find({version_, samples});
    if (entry != entries_.end()) droppable_.emplace(rank, entry->first);
  }
  ++plans_;
  version_ = version;
  planned_.clear();
  int coarseness = 0;
  for (const PlannedBrick& brick : plan.bricks) {
    const Rank rank{.pinned = brick.parent < 0, .plan = plans_, .coarseness = coarseness--};
    planned_.insert_or_assign(brick.samples, rank);
    const auto entry = entries_.find({version_, brick.samples});
    if (entry != entries_.end()) droppable_.erase(std::exchange(entry->second.rank, rank));
  }
}

void BrickCache::insert(Brick brick) {
  const auto planned = planned_.find(brick.samples);
  if (planned == planned_.end() || brick.generation != version_.generation) return;
  Key key{version_, brick.samples};
  if (const auto old = entries_.find(key); old != entries_.end()) drop(old);
  bytes_ += brick.data.size();
  entries_.emplace(std::move(key), Entry{std::make_shared<const Brick>(std::move(brick)), planned->second});
  while (bytes_ > budget_ && !droppable_.empty()) drop(entries_.find(droppable_.begin()->second));
}

void BrickCache::drop(std::map<Key, Entry>::iterator entry) {
  bytes_ -= entry->second.brick->data.size();
  droppable_.erase(entry->second.rank);
  entries_.erase(entry);
}

std::shared_ptr<const Brick> BrickCache::find(const FieldVersion& version, const Lattice& samples) const {
  const auto entry = entries_.find({version, samples});
  return entry == entries_.end() ? nullptr : entry->second.brick;
}

HeldBricks BrickCache::held(const FieldVersion& version) const {
  HeldBricks held{.generation = version.generation};
  const Lattice lowest{.first = {std::numeric_limits<std::int64_t>::min(), 0, 0}};
  for (auto entry = entries_.lower_bound({version, lowest}); entry != entries_.end(); ++entry) {
    if (entry->first.first != version) break;
    if (entry->second.brick->state != BrickState::damaged) held.bricks.push_back(entry->first.second);
  }
  return held;
}

}  // namespace idx::viewer
