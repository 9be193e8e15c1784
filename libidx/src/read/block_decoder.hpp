#pragma once

#include <memory>
#include <span>

#include "core/lru_cache.hpp"
#include "read/block_store.hpp"

namespace idx {

/// Turns stored bytes into row-major samples. Safe for several threads.
class BlockDecoder {
 public:
  /// The header must outlive it. `axes` are those of the whole dataset, of which the header may describe a partition.
  BlockDecoder(const Header& header, int axes) : header_(header), blocking_(header.blocking()), axes_(axes) {}
  explicit BlockDecoder(const Header& header) : BlockDecoder(header, header.axes()) {}

  std::size_t block_bytes(int field) const {
    return header_.fields[field].field.sample_bytes() << header_.bits_per_block;
  }
  /// More than any codec makes of a block. A larger size is damage, and must not be allocated.
  std::size_t most_stored_bytes(int field) const { return 2 * block_bytes(field) + 65536; }

  /// The result lies in `payload` or in `scratch`. Throws ErrorCode::damaged, or ErrorCode::unsupported.
  std::span<const std::byte> decode(int field, BlockNumber block, const BlockEntry& entry,
                                    std::span<const std::byte> payload, Scratch& scratch);

  /// Whether a raw block's first `bytes` hold all its samples that lie inside the box.
  bool box_ends_within(int field, BlockNumber block, const BlockEntry& entry, std::size_t bytes);

 private:
  std::shared_ptr<const std::vector<std::uint32_t>> hz_order(BlockNumber block);
  std::span<const std::byte> decompressed(int field, BlockNumber block, CodecId codec,
                                          std::span<const std::byte> payload, Scratch& scratch) const;

  const Header& header_;
  Blocking blocking_;
  int axes_;
  LruCache<int, const std::vector<std::uint32_t>> hz_orders_{8};
};

}  // namespace idx
