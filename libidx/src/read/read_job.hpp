#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string>

#include "core/strided.hpp"
#include "format/blocking.hpp"
#include "idx/communicator.hpp"
#include "idx/read.hpp"
#include "read/block_cache.hpp"

namespace idx {

inline bool is_filled(SampleState state) { return state >= SampleState::never_written; }

/// Samples to be read, and where they go.
struct Target {
  Lattice samples;
  Samples memory;
  std::size_t sample_bytes = 0;
  Samples states{};  ///< Optional: a SampleState for each.

  /// Dense memory. `states` may be null.
  static Target of(const Lattice& samples, std::size_t sample_bytes, std::byte* bytes, SampleState* states = nullptr);

  /// For `part` of the samples.
  Target select(const Lattice& part) const;
  void store(const ConstSamples& values, SampleState state = SampleState::complete) const;
  void fill(std::byte value, SampleState state) const;
  void mark_all(SampleState state) const;
  /// Gives each sample a state of its own.
  void mark(std::span<const SampleState> each) const;
};

struct ReadPolicy {
  int field = 0;
  OnMissing missing = OnMissing::error;  ///< Never `automatic`.
  OnDamage damaged = OnDamage::error;
  int threads = 1;  ///< At least 1.
  BlockCache* cache = nullptr;
  std::uint64_t dataset = 0;  ///< For the cache's keys.
  double rate = 0;            ///< As in a ReadRequest.
  /// Without `cache`: for the blocks that stand in for missing ones, since many of those lie under each.
  BlockCache* coarser_cache = nullptr;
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
  /// Takes over a finished job that read some of this one's samples.
  void add(const ReadJob& inner);
  /// For samples that are made of what other jobs read: takes over all of a finished job but its counts, and counts.
  void take_causes(const ReadJob& inner);
  void count(SampleState state, std::int64_t samples);
  void count(std::span<const SampleState> states);
  void fetched(std::uint64_t bytes) { stored_bytes_ += bytes; }
  void warn(const std::string& warning);

  ReadReport report(bool warn_of_coarser = true) const;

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
