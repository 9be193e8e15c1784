#include "model/bricks/brick_cache.hpp"

#include <limits>

namespace idx::viewer {
namespace {

std::uint64_t bytes_of(const Brick& brick) {
  return brick.data.size() + brick.sample_states.size() + BrickCache::overhead;
}

}  // namespace

std::shared_ptr<const Brick> BrickCache::insert(const BrickKey& key, std::shared_ptr<const Brick> brick, bool root) {
  if (std::shared_ptr<const Brick> there = find(key)) return there;
  Entry entry{key, std::move(brick), root};
  Queue& queue = queue_of(entry);
  queue.bytes += bytes_of(*entry.brick);
  const auto place = queue.entries.insert(queue.entries.end(), std::move(entry));
  if (place->brick->state != BrickState::damaged) places_.emplace(key, place);
  return place->brick;
}

std::shared_ptr<const Brick> BrickCache::find(const BrickKey& key) {
  const auto found = places_.find(key);
  if (found == places_.end()) return nullptr;
  std::list<Entry>& entries = queue_of(*found->second).entries;
  entries.splice(entries.end(), entries, found->second);
  return found->second->brick;
}

std::vector<Lattice> BrickCache::held(const Series& series) const {
  const Lattice lowest{.first = {std::numeric_limits<std::int64_t>::min(), 0, 0}};
  std::vector<Lattice> bricks;
  for (auto at = places_.lower_bound({series, lowest}); at != places_.end() && at->first.first == series; ++at) {
    bricks.push_back(at->first.second);
  }
  return bricks;
}

void BrickCache::hide(Place entry) {
  // The key may have gone to a newer brick.
  const auto found = places_.find(entry->key);
  if (found != places_.end() && &*found->second == &*entry) places_.erase(found);
}

BrickCache::Place BrickCache::drop(Place entry) {
  Queue& queue = queue_of(*entry);
  queue.bytes -= bytes_of(*entry->brick);
  hide(entry);
  return queue.entries.erase(entry);
}

void BrickCache::forget(const Test& is_outdated) {
  for (Queue* queue : {&roots_, &others_}) {
    for (auto next = queue->entries.begin(); next != queue->entries.end();) {
      const auto entry = next++;
      if (!is_outdated(entry->key.first, *entry->brick)) continue;
      hide(entry);
      if (entry->brick.use_count() == 1) drop(entry);
    }
  }
}

bool BrickCache::shrink_to(std::uint64_t most) {
  const auto drain = [&](Queue& queue, std::uint64_t floor) {
    for (auto entry = queue.entries.begin(); entry != queue.entries.end() && bytes() > most && queue.bytes > floor;) {
      entry = entry->brick.use_count() == 1 ? drop(entry) : std::next(entry);
    }
  };
  drain(roots_, root_budget_);
  drain(others_, 0);
  drain(roots_, 0);
  return bytes() <= most;
}

}  // namespace idx::viewer
