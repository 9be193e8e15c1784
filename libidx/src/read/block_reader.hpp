#pragma once

#include <span>
#include <vector>

#include "read/block_store.hpp"
#include "read/long_rows.hpp"
#include "read/step_reader.hpp"
#include "read/strips.hpp"

namespace idx {

/// Reads lattices from a step's blocks: finds those that hold the samples, and scatters them into the target.
class BlockReader {
 public:
  /// The header and the store must outlive it. `cache_key` tells this store's blocks from any other's.
  BlockReader(const Header& header, BlockStore& store, std::int64_t step, std::uint64_t cache_key);

  void read(ReadJob& job, const Target& target) { read(job, target, {&target.samples, 1}); }
  /// As StepReader::read_parts.
  void read(ReadJob& job, const Target& target, std::span<const Lattice> parts);
  void verify(Verification& verification);
  /// Checks these blocks, which are in rising order, on this rank.
  void verify_blocks(int field, std::vector<BlockNumber> blocks, Verification& verification);

  /// Names the field, the step, the region and the block's file.
  std::string place(int field, BlockNumber block, const Box& region) const;

  /// Calls `visit` with all blocks that have samples in the box, a few hundred at a time, and the fraction done.
  void for_each_group(const std::function<void(const std::vector<BlockNumber>&, double)>& visit) const;

  /// For messages, where the header's coordinates are not the dataset's: dataset = header * scale + offset.
  void set_frame(const Index3& offset, std::int64_t scale) {
    offset_ = offset;
    scale_ = scale;
  }

 private:
  /// Cuts blocks into runs of at most `most` that lie close together in one file.
  std::vector<std::span<const BlockNumber>> batches(std::vector<BlockNumber>& blocks, std::size_t most) const;
  void fetch(ReadJob& job, std::span<const BlockNumber> batch, Scratch& scratch, const BlockStore::Sink& sink);
  /// Puts the strip's stored blocks on the shelf, to be copied from there, and delivers the others.
  std::vector<Segment> fetch_strip(ReadJob& job, const Target& target, Strip strip, Scratch& scratch);
  void read_zone(ReadJob& job, const Target& target, const StripZone& zone, Scratch& scratch);
  void deliver(ReadJob& job, const Target& target, const FetchedBlock& block);
  bool fill_from_coarser(ReadJob& job, const Target& piece, BlockNumber block);
  void verify_batch(int field, std::span<const BlockNumber> blocks, Scratch& scratch, Verification& verification);

  const Header& header_;
  Blocking blocking_;
  BlockStore& store_;
  std::int64_t step_;
  std::uint64_t cache_key_;
  Index3 offset_{};
  std::int64_t scale_ = 1;
};

}  // namespace idx
