#pragma once

#include <vector>

#include "write/plan.hpp"

namespace idx {

/// Cuts the files of a step into tiles, and groups those into rounds.
class Tiling {
 public:
  /// `fields` are the step's. A round has at most `round_bytes`, which is at least one block of any of them.
  Tiling(const Header& header, std::vector<int> fields, std::int64_t round_bytes);

  /// The first blocks of the files that hold samples of `box`, in rising order.
  std::vector<BlockNumber> files_holding(const Box& box) const;
  /// All samples of a file, whichever levels they are on.
  Lattice samples(BlockNumber file) const;

  std::vector<std::vector<Tile>> rounds(BlockNumber file) const;

 private:
  void add_tiles(int level, const Lattice& samples, std::vector<Tile>& tiles) const;

  const Header& header_;
  Blocking blocks_;
  Blocking files_;
  std::vector<int> fields_;
  std::int64_t round_bytes_;
  std::int64_t blocks_per_tile_;
};

std::size_t bytes_of(const Tile& tile, const Header& header);

}  // namespace idx
