#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "read/parallel/plan.hpp"

namespace idx::reading {

/// Equal wants, taken together: a region that all ranks want is cut up once, not once for each.
struct Demand {
  Lattice samples{};
  std::vector<int> wants{};  ///< In rising order.
};

/// A demand's samples within a tile.
struct Part {
  int demand = 0;
  Lattice samples{};
};

/// The wanted blocks in an aligned run of one level's blocks. Such a run is a box in space, and lies together on disk.
struct Tile {
  int field = 0;
  /// The run is the block `number` of a blocking with `bits` bits.
  int bits = 0;
  BlockNumber number = 0;
  std::vector<Part> parts{};
  Lattice samples{};  ///< The smallest lattice that holds all parts. It touches wanted blocks only.
  std::int64_t blocks = 0;
};

/// Cuts the wanted blocks into tiles.
class Tiling {
 public:
  /// `most_bytes` bounds a tile's samples, and is enough for any one block.
  Tiling(const PlanInput& input, std::size_t most_bytes);

  const std::vector<Demand>& demands() const { return demands_; }

  /// The largest tiles that hold each of a level's wanted blocks once, for all fields.
  std::vector<Tile> cover(int level) const;
  /// The halves, of a tile of several blocks, that hold wanted samples.
  std::vector<Tile> split(const Tile& tile) const;

 private:
  Tile narrow(int field, int bits, BlockNumber number, const std::vector<Part>& parts) const;
  std::vector<Tile> halves(const Tile& tile) const;
  std::int64_t count_blocks(const Tile& tile) const;
  bool wants_every_block(const Tile& tile) const;
  void add_cover(Tile tile, std::vector<Tile>& tiles) const;

  const PlanInput& input_;
  std::size_t most_bytes_;
  std::vector<Blocking> runs_;  ///< By their bits.
  std::vector<Demand> demands_;
  std::vector<std::vector<Part>> whole_demands_;  ///< Of each field.
};

}  // namespace idx::reading
