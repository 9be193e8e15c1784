#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace idx {

/// Keeps the most recently used values whose costs fit a budget. Safe for several threads.
template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(std::uint64_t budget) : budget_(budget) {}

  /// Null if it is not there.
  std::shared_ptr<Value> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  /// Replaces what the key had.
  void insert(const Key& key, std::shared_ptr<Value> value, std::uint64_t cost = 1) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) erase(found->second);
    index_[key] = entries_.insert(entries_.begin(), {key, std::move(value), cost});
    used_ += cost;
    while (used_ > budget_) erase(std::prev(entries_.end()));
  }

  /// Calls `make` without the lock, so two threads may both make a value.
  template <class Make>
  std::shared_ptr<Value> find_or_make(const Key& key, const Make& make) {
    std::shared_ptr<Value> value = find(key);
    if (!value) {
      value = make();
      insert(key, value);
    }
    return value;
  }

  template <class Test>
  void erase_if(const Test& is_unwanted) {
    const std::scoped_lock lock(mutex_);
    for (Position entry = entries_.begin(); entry != entries_.end();) {
      const Position looked_at = entry++;
      if (is_unwanted(looked_at->key)) erase(looked_at);
    }
  }

  std::uint64_t used() {
    const std::scoped_lock lock(mutex_);
    return used_;
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<Value> value;
    std::uint64_t cost;
  };
  using Position = std::list<Entry>::iterator;

  void erase(Position entry) {
    used_ -= entry->cost;
    index_.erase(entry->key);
    entries_.erase(entry);
  }

  std::uint64_t budget_;
  std::uint64_t used_ = 0;
  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The most recently used first.
  std::map<Key, Position> index_;
};

}  // namespace idx
