#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "idx/storage.hpp"
#include "model/bricks/brick_cache.hpp"

namespace idx::viewer {

/// Bricks in files, from one run of the viewer to the next. All datasets share the folder and its budget, and the
/// least recently used bricks go first. Safe for several threads. A file that cannot be written, or that reads back
/// wrong, only costs a transfer, so neither is an error.
class DiskCache {
 public:
  /// `dataset` is any text that tells this dataset from others. Waits for the disk. Throws ErrorCode::busy while
  /// another cache has the folder, since two could not keep one budget.
  DiskCache(const std::string& folder, std::uint64_t budget, std::string dataset);

  // These never wait for the disk.
  std::vector<Lattice> held(const Series& series) const;
  bool holds(const BrickKey& key) const;
  std::uint64_t bytes() const;

  /// Leaves out damaged bricks.
  void store(const BrickKey& key, const Brick& brick);
  std::optional<Brick> load(const BrickKey& key);

 private:
  /// A hash of the dataset and the series, and the samples.
  using Name = std::pair<std::string, Lattice>;

  struct Entry {
    Name name;
    std::uint64_t bytes;
  };

  std::string hash_of(const Series& series) const;
  std::filesystem::path path_of(const Name& name) const;
  void scan();
  void add(const Name& name, std::uint64_t bytes);
  void remove(const Name& name);
  void shrink_to(std::uint64_t most);

  const std::filesystem::path folder_;
  const std::uint64_t budget_;
  const std::string dataset_;
  std::unique_ptr<File> lock_;

  std::mutex files_mutex_;    ///< Held while files come and go. Taken first.
  mutable std::mutex mutex_;  ///< For the rest, and never held while waiting for the disk.
  std::list<Entry> entries_;  ///< The least recently used first.
  std::map<Name, std::list<Entry>::iterator> places_;
  std::uint64_t bytes_ = 0;
};

}  // namespace idx::viewer
