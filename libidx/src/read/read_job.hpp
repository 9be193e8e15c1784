#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <tuple>

#include "core/lru_cache.hpp"
#include "core/strided.hpp"
#include "format/blocking.hpp"
#include "idx/communicator.hpp"
#include "idx/read.hpp"

namespace idx {

/// Samples to be read, and where they go.
struct Target {
  Lattice samples;
  Samples memory;
  std::size_t sample_bytes = 0;
  /// Optional, a byte for each sample: 1 where it got the fill value, and 0 elsewhere.
  Samples gaps{};

  /// Dense memory. `gap_bytes` may be null.
  static Target of(const Lattice& samples, std::size_t sample_bytes, std::byte* bytes, std::byte* gap_bytes = nullptr);

  /// For `part` of the samples.
  Target select(const Lattice& part) const;
  void store(const ConstSamples& values) const;
  void fill(std::byte value) const;
};

/// Decoded blocks, by store, field and number.
using BlockCache = LruCache<std::tuple<std::uint64_t, int, BlockNumber>, const Bytes>;

struct ReadPolicy {
  int field = 0;
  OnMissing missing = OnMissing::error;  ///< Never `automatic`.
  OnDamage damaged = OnDamage::error;
  int threads = 1;
  BlockCache* cache = nullptr;
};

/// One read in progress: its policy, and a tally of the samples that are not stored data. Safe for several threads.
class ReadJob {
 public:
  explicit ReadJob(const ReadPolicy& policy) : policy_(policy) {}

  const ReadPolicy& policy() const { return policy_; }

  /// These throw if the policy says so, and otherwise count. `place` names the field, step, region and file.
  void never_written(std::int64_t samples, const std::string& place);
  void damaged(std::int64_t samples, const std::string& place, const std::string& problem);
  void coarser(std::int64_t samples, const std::string& place);
  /// Counts `samples` as filled for the reason that a finished job, which read what they are made of, gives.
  void filled_like(const ReadJob& inner, std::int64_t samples);
  void fetched(std::uint64_t bytes) { stored_bytes_ += bytes; }
  void warn(const std::string& warning);

  ReadReport report() const;

 private:
  struct Count {
    std::int64_t samples = 0;
    std::string first;
  };
  void add(Count& count, std::int64_t samples, const std::string& text);

  ReadPolicy policy_;
  mutable std::mutex mutex_;
  Count filled_;
  Count coarser_;
  Count damaged_;
  std::vector<std::string> warnings_;
  std::atomic<std::uint64_t> stored_bytes_ = 0;
};

/// "field 'u', step 3, region 0,0,0,64,64,64 in PATH"
std::string place_text(const std::string& field, std::int64_t step, const Box& region, const std::string& path);

}  // namespace idx
