#pragma once

// Reading files. The rules of idx/source.hpp hold here too: every call but `verify` is local, several threads may
// call at once, and results are the caller's.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "idx/communicator.hpp"
#include "idx/source.hpp"
#include "idx/storage.hpp"

namespace idx {

struct CacheStatistics {
  std::uint64_t hits = 0;  ///< In blocks, as are the misses.
  std::uint64_t misses = 0;
  std::uint64_t held_bytes = 0;
  std::uint64_t fetched_bytes = 0;  ///< What the misses took from storage.
};

/// Decoded blocks, under one budget for any number of datasets. Safe for several threads.
class Cache {
 public:
  explicit Cache(std::uint64_t bytes);
  ~Cache();
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  CacheStatistics statistics() const;

 private:
  friend class Dataset;
  std::unique_ptr<class BlockCache> blocks_;
};

struct DatasetOptions {
  /// How many threads a read, or a view stream, may keep busy. With 1, a read starts none.
  int threads = 1;
  /// For the decoded blocks that neighbouring bricks share. Plain reads always go to storage.
  std::uint64_t cache_bytes = std::uint64_t{256} << 20;
  std::shared_ptr<Storage> storage = posix_storage();  ///< Not null.
  /// In place of a cache of its own, of `cache_bytes`.
  std::shared_ptr<Cache> cache{};
};

struct VerifyReport {
  /// A line for each damaged thing. Empty if the dataset is sound.
  std::vector<std::string> damage;
  /// What is no damage but worth knowing: offline steps, never-written blocks, blocks without a checksum.
  std::vector<std::string> warnings;
  std::int64_t blocks = 0;
  std::uint64_t stored_bytes = 0;
};

/// A dataset in files.
class Dataset final : public Source {
 public:
  /// Opens the header at `path`. Throws ErrorCode::not_found, damaged, unsupported or io.
  explicit Dataset(const std::string& path, DatasetOptions options = {});
  ~Dataset() override;
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;

  Description describe() override;
  StepSummary describe_step(std::int64_t step, const std::string& field) override;
  ReadReport read(const ReadRequest& request, std::span<std::byte> destination) override;
  FindResult find(const FindRequest& request) override;
  std::unique_ptr<ViewStream> open_view_stream() override;

  /// plan_view with the step's range pyramid and its current generation.
  ViewPlan plan(const View& view);

  /// Reads one brick of a plan, on the calling thread and through the block cache. Never-written and damaged
  /// samples show in the brick's state. Throws ErrorCode::stale if the step no longer has `generation`.
  Brick read_brick(const std::string& field, std::int64_t step, Generation generation, const Lattice& samples);

  /// The size of the step's files. For other writers' datasets this looks at each of them.
  std::uint64_t stored_bytes(std::int64_t step);

  /// Collective. Checks every stored byte, shared out among the ranks, and gives each the whole report. Damage to a
  /// step is reported and not thrown; a header that cannot be read throws on all ranks. `progress` gets the fraction
  /// that is done, on the calling thread.
  VerifyReport verify(Communicator& communicator, const std::function<void(double)>& progress = {});

 private:
  friend class DirectRead;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace idx
