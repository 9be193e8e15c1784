#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "core/scan.hpp"
#include "format/header.hpp"
#include "format/range_pages.hpp"
#include "format/stored_blocks.hpp"

namespace idx {

/// Gathers one field's totals and pyramid cells, from blocks as they are sealed and from other ranks' collectors.
///
/// A reader fills what is not stored from the sample that covers it, which lies in the same cell. So the cells bound
/// filled samples too, and in the totals a sample counts once for each position that it covers.
class RangeCollector {
 public:
  /// The header must outlive it.
  RangeCollector(const Header& header, int field, const PyramidShape& shape);

  /// Says, for the blocks that follow, which others there are. Null stands for all.
  void set_stored(const StoredBlocks* stored) { stored_ = stored; }
  /// `bytes` holds the samples of `block` in row-major order. Those outside `domain` do not count.
  void add_block(const Lattice& block, const std::byte* bytes, const Box& domain);
  /// The same for rows that lie apart.
  void add_block(const Lattice& block, const ConstSamples& memory, const Box& domain);

  Bytes serialize() const;
  void merge(std::span<const std::byte> serialized);

  const std::vector<Totals>& totals() const { return totals_; }
  /// As append_pages takes them.
  std::vector<PageEntry> cells() const;

 private:
  /// Samples along one axis that lie in one cell, and that each cover `width` positions.
  struct Run {
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::int64_t width = 1;
  };

  std::span<RegionRange> cell(std::uint64_t node);
  void add_cell_part(const Lattice& part, const ConstSamples& memory, int depth, std::int64_t weight);
  void add_zone(const Lattice& block, const ConstSamples& memory, const Zone& zone);

  const Header* header_;
  int field_;
  PyramidShape shape_;
  const StoredBlocks* stored_ = nullptr;
  std::vector<Totals> totals_;
  std::unordered_map<std::uint64_t, std::size_t> cell_starts_;  ///< Where each cell's channels are in `ranges_`.
  std::vector<RegionRange> ranges_;
  std::vector<Scan> scratch_;
  std::array<std::vector<Run>, 3> runs_;
};

}  // namespace idx
