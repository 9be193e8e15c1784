#pragma once

#include <memory>

#include "core/lru_cache.hpp"
#include "read/own_store.hpp"

namespace idx {

/// The global blocks of a step whose partitions are not merged. Most are one partition's block under another
/// number. The first P are put together from the mixed blocks of all partitions that they reach into.
class JoinedStore final : public BlockStore {
 public:
  /// The header must outlive it. The files have a record.
  JoinedStore(const Header& header, OwnFiles files);

  void fetch(int field, std::span<const BlockNumber> blocks, Scratch& scratch, const Sink& sink) override;
  bool has(int field, BlockNumber block) override;
  std::string path(int field, BlockNumber block) const override;

 private:
  std::shared_ptr<OwnStore> store(std::int64_t partition) const;
  /// The partition that has a block of at least P, and its number there.
  std::pair<std::int64_t, BlockNumber> home_of(BlockNumber block) const;
  /// Whether the block's global file draws on several partitions. Then path() is a pattern, and the problem of a
  /// damaged block names the file.
  bool in_joined_file(BlockNumber block) const;
  void fetch_mixed(int field, BlockNumber block, Scratch& scratch, const Sink& sink);

  const Header& header_;
  Blocking blocking_;
  OwnFiles files_;
  Partitioning partitioning_;
  mutable LruCache<std::int64_t, OwnStore> stores_{16};
};

}  // namespace idx
