#pragma once

#include <atomic>
#include <set>
#include <span>
#include <tuple>

#include "core/lru_cache.hpp"
#include "format/blocking.hpp"
#include "idx/dataset.hpp"

namespace idx {

/// Decoded blocks. Safe for several threads.
class BlockCache {
 public:
  /// The dataset, the store, the field and the block's number.
  using Key = std::tuple<std::uint64_t, std::uint64_t, int, BlockNumber>;

  explicit BlockCache(std::uint64_t bytes) : blocks_(bytes) {}

  /// A number for the keys of one more dataset. Other writers' generations are derived, and could be alike in two.
  std::uint64_t add_dataset() { return ++datasets_; }

  std::shared_ptr<const Bytes> find(const Key& key) {
    auto found = blocks_.find(key);
    if (found) ++hits_;
    return found;
  }

  void insert(const Key& key, std::span<const std::byte> samples, std::uint64_t stored_bytes) {
    ++misses_;
    fetched_bytes_ += stored_bytes;
    // The extra bytes stand for the bookkeeping, which outweighs a tiny block.
    blocks_.insert(key, std::make_shared<const Bytes>(samples.begin(), samples.end()), samples.size() + 256);
  }

  /// The key of one of our own steps' stores is its generation.
  void forget(std::uint64_t dataset, const std::set<std::uint64_t>& stores) {
    if (stores.empty()) return;
    blocks_.erase_if([&](const Key& key) { return get<0>(key) == dataset && stores.contains(get<1>(key)); });
  }

  CacheStatistics statistics() { return {hits_, misses_, blocks_.used(), fetched_bytes_}; }

 private:
  LruCache<Key, const Bytes> blocks_;
  std::atomic<std::uint64_t> datasets_ = 0;
  std::atomic<std::uint64_t> hits_ = 0;
  std::atomic<std::uint64_t> misses_ = 0;
  std::atomic<std::uint64_t> fetched_bytes_ = 0;
};

}  // namespace idx
