#pragma once

// What one rank sends, receives and writes. Planning uses no MPI and no files.
//
// Each file has an aggregator, which works through its files in rounds. In a round it builds a few tiles of whole
// blocks and writes them with one request. The ranks that hold those samples send them in that same round, straight
// from the caller's memory. No block stays open between rounds, so memory is bounded for any decomposition.

#include <cstdint>
#include <vector>

#include "format/header.hpp"
#include "idx/options.hpp"
#include "write/patches.hpp"

namespace idx {

/// The writer needs room for this many of its largest blocks.
inline constexpr std::int64_t least_blocks_in_memory = 6;

/// A box of blocks of one field, on one level, in one file.
struct Tile {
  int field = 0;
  int level = 0;
  Lattice samples;         ///< Of whole blocks, so it may overhang the grid.
  Index3 block_shape{};    ///< Samples along each axis of a block.
  std::size_t offset = 0;  ///< In the round's buffer, where the blocks follow each other, x fastest.
};

/// The samples that one patch contributes to one tile.
struct Piece {
  int patch = 0;
  int tile = 0;  ///< In the aggregator's round.
  Lattice samples;
};

/// All that one rank gives to another in a round: the pieces' samples, densely, one piece after another.
struct Message {
  int rank = 0;  ///< The other side.
  std::vector<Piece> pieces{};
  std::size_t bytes = 0;
};

struct Round {
  std::vector<Message> sends;
  /// The rest is empty where this rank aggregates nothing in the round.
  BlockNumber file = 0;
  std::vector<Tile> tiles;
  std::vector<Piece> own;
  std::vector<Message> receives;
};

struct Plan {
  std::vector<Round> rounds;      ///< In order. Those that this rank has no part in are left out.
  std::int64_t files = 0;         ///< Of all ranks.
  std::size_t block_bytes = 0;    ///< Of the widest field.
  std::size_t tile_bytes = 0;     ///< The most that a round's tiles take on this rank.
  std::size_t receive_bytes = 0;  ///< The most that it receives in a round.
  std::size_t send_bytes = 0;     ///< The most that it has in flight.
};

/// The same inputs give plans that fit together on all ranks. Throws if the memory limit is too small.
Plan plan_write(const Header& header, const Options& options, const Patches& patches, int rank, int ranks);

}  // namespace idx
