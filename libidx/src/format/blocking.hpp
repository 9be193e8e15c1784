#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "idx/box.hpp"
#include "idx/template.hpp"

namespace idx {

using BlockNumber = std::uint64_t;

/// The samples that two lattices share. The strides of `aligned` must be powers of two.
Lattice common_samples(const Lattice& any, const Lattice& aligned);

/// How a template's HZ sequence is cut into blocks of 2^B samples.
///
/// Block 0 holds the levels up to B and counts as level B. Any other block lies within one level, and the blocks of
/// a level tile it like bricks in a wall. With B + log2(blocks per file) bits, the same arithmetic describes files.
class Blocking {
 public:
  /// More bits than the template has give a single block.
  Blocking(Template bits, int bits_per_block);

  const Template& bits() const { return bits_; }
  int bits_per_block() const { return bits_per_block_; }
  std::int64_t samples_per_block() const { return std::int64_t{1} << bits_per_block_; }

  int level(BlockNumber block) const;
  /// The samples in all blocks of a level, for a level of at least B.
  Lattice level_samples(int level) const;
  /// The number of samples along each axis of a level's blocks.
  Index3 shape(int level) const;
  Lattice samples(BlockNumber block) const;
  /// The part of space that a block's samples are spread over.
  Box region(BlockNumber block) const;
  BlockNumber block_of(const Index3& position) const { return bits_.hz_address(position) >> bits_per_block_; }

  /// The blocks that hold any of `wanted`, in rising order.
  std::vector<BlockNumber> blocks_holding(const Lattice& wanted) const;

  /// For the blocks of a level: where the i-th sample in HZ order lies in row-major order.
  std::vector<std::uint32_t> hz_order(int level) const;

 private:
  /// The leading digits of the template that tell a level's blocks apart.
  int digits_above_block(int level) const { return level > bits_per_block_ ? level - 1 - bits_per_block_ : 0; }
  std::vector<BlockNumber> parts_along(int axis, int level, const Lattice& wanted) const;

  Template bits_;
  int bits_per_block_;
};

}  // namespace idx
