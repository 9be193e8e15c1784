#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "data/root.hpp"
#include "idx/dataset.hpp"

namespace idx::server {

/// The datasets that a rank has used most recently, and their one block cache. Any thread may use it.
class OpenDatasets {
 public:
  static constexpr std::size_t most_open = 16;

  OpenDatasets(Root root, std::uint64_t cache_bytes);

  const Root& root() const { return root_; }
  const Cache& cache() const { return *cache_; }

  /// Hold the result for one request only: a dataset that has been pushed out lives as long as that.
  std::shared_ptr<Dataset> get(const std::string& name);

 private:
  using Entry = std::pair<std::string, std::shared_ptr<Dataset>>;

  /// Needs the lock. Null if the dataset is not open.
  std::shared_ptr<Dataset> touch(const std::string& key);

  Root root_;
  std::shared_ptr<Cache> cache_;
  std::mutex mutex_;
  std::list<Entry> open_;  ///< The most recently used first.
};

}  // namespace idx::server
