#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "core/scan.hpp"
#include "format/header.hpp"
#include "format/step_record.hpp"

namespace idx {

/// Builds one field's totals and pyramid cells, from blocks as they are sealed and from other ranks' collectors.
class RangeCollector {
 public:
  RangeCollector(const Header& header, int field);

  /// `bytes` holds the block's `samples` in row-major order. Those outside the grid do not count.
  void add_block(const Lattice& samples, const std::byte* bytes);

  Bytes serialize() const;
  void merge(std::span<const std::byte> serialized);

  /// Appends the pyramid's pages to `ranges_file`.
  FieldRecord finish(Bytes& ranges_file) const;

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
