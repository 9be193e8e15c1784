#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "core/scan.hpp"
#include "format/header.hpp"
#include "format/range_pages.hpp"

namespace idx {

/// Gathers one field's totals and pyramid cells, from blocks as they are sealed and from other ranks' collectors.
class RangeCollector {
 public:
  /// The header must outlive it.
  RangeCollector(const Header& header, int field, const PyramidShape& shape);

  /// `bytes` holds the samples of `block` in row-major order. Those outside `domain` do not count.
  void add_block(const Lattice& block, const std::byte* bytes, const Box& domain);

  Bytes serialize() const;
  void merge(std::span<const std::byte> serialized);

  const std::vector<Totals>& totals() const { return totals_; }
  /// In rising order.
  std::vector<PageEntry> cells() const;

 private:
  std::span<RegionRange> cell(std::uint64_t node);
  void add_cell_part(const Lattice& part, const ConstSamples& memory);

  const Header* header_;
  int field_;
  PyramidShape shape_;
  std::vector<Totals> totals_;
  std::unordered_map<std::uint64_t, std::size_t> cell_starts_;  ///< Where each cell's channels are in `ranges_`.
  std::vector<RegionRange> ranges_;
  std::vector<Scan> scratch_;
};

}  // namespace idx
