#pragma once

// What a rank sends, receives and writes. Planning uses no MPI and no files, and sees one partition at a time.
//
// A file has one aggregator or a few, which work through it in rounds. In a round an aggregator builds a few tiles
// of whole blocks and writes them with one request. The ranks that hold those samples send them in that same round,
// straight from the caller's memory. No block stays open between rounds, so memory is bounded for any decomposition.
// Restructuring is earlier rounds of the same kind, whose tiles stay in memory as new patches.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "format/partition.hpp"
#include "write/plan/job.hpp"
#include "write/plan/placement.hpp"

namespace idx {

/// A box of blocks of one field, on one level, in one file.
struct Tile {
  int field = 0;
  int level = 0;           ///< In the partition's own numbering.
  Lattice samples;         ///< Of whole blocks, so it may overhang the partition.
  Index3 block_shape{};    ///< Samples along each axis of a block.
  std::size_t offset = 0;  ///< In the round's buffer, where the blocks follow each other, x fastest.
};

std::size_t bytes_of(const Tile& tile, const Header& header);

/// Calls visit(samples, offset in the round's buffer) for each block of a tile.
template <class Visit>
void for_each_block(const Tile& tile, std::size_t sample_bytes, const Visit& visit) {
  const Index3& shape = tile.block_shape;
  std::size_t offset = tile.offset;
  for (Index3 at{}; at[2] < tile.samples.count[2]; at[2] += shape[2]) {
    for (at[1] = 0; at[1] < tile.samples.count[1]; at[1] += shape[1]) {
      for (at[0] = 0; at[0] < tile.samples.count[0]; at[0] += shape[0]) {
        Lattice samples{tile.samples.first, tile.samples.stride, shape};
        for (int axis = 0; axis < 3; ++axis) samples.first[axis] += at[axis] * samples.stride[axis];
        visit(samples, offset);
        offset += samples.volume() * sample_bytes;
      }
    }
  }
}

/// The samples that one patch contributes to one tile.
struct Piece {
  int source = 0;  ///< As in Patch.
  int tile = 0;    ///< In the receiver's round.
  Lattice samples;
};

/// All that one rank gives to another in a round: the pieces' samples, densely, one piece after another.
struct Message {
  int rank = 0;  ///< The other side.
  std::vector<Piece> pieces{};
  std::size_t bytes = 0;
};

/// Fields that have the same blocks in a partition.
struct StoredFields {
  std::vector<int> fields;  ///< In rising order.
  StoredBlocks blocks;
};

/// The rounds that one aggregator appends to one file.
struct Extent {
  std::shared_ptr<const Partition> partition;
  std::shared_ptr<const std::vector<StoredFields>> stored;
  BlockNumber file = 0;
  std::uint64_t offset = 0;
  int aggregator = 0;
  bool shared = false;              ///< Whether the file has other extents.
  int table_writer = 0;             ///< The aggregator of the file's first extent.
  int ranges_writer = 0;            ///< The rank that gathers the partition's ranges.
  bool has_gaps = false;            ///< Whether the patches may leave some of its samples out.
  std::int64_t sample_bytes = 0;    ///< Without the padding of its blocks.
  std::int64_t blocks_at_once = 1;  ///< How many the aggregator's threads encode side by side.

  const StoredBlocks& blocks_of(int field) const;
};

struct Round {
  bool restructures = false;
  std::vector<Message> sends;
  /// The rest is empty where this rank builds nothing in the round.
  std::shared_ptr<const Extent> extent;  ///< Null when restructuring.
  std::vector<Tile> tiles;
  std::vector<Piece> own;
  std::vector<Message> receives;
};

struct Plan {
  std::vector<Round> rounds;  ///< In order. Those that this rank has no part in are left out.
  std::vector<Tile> boxes;    ///< The restructured boxes, each as a single block.
  /// The sizes of its buffers.
  std::size_t box_bytes = 0;
  std::size_t tile_bytes = 0;
  std::size_t receive_bytes = 0;
  std::size_t send_bytes = 0;
  std::size_t scratch_bytes = 0;

  std::size_t buffer_bytes() const { return box_bytes + tile_bytes + receive_bytes + send_bytes + scratch_bytes; }
};

struct PlanTotals {
  std::int64_t files = 0;  ///< Whose table the rank writes.
  std::int64_t extents = 0;
  std::int64_t messages = 0;  ///< Sent.
  std::int64_t message_bytes = 0;
  std::int64_t receives = 0;
};

PlanTotals totals_of(const Plan& plan, int rank);

struct PartitionInput;

/// The same inputs give plans that fit together on all ranks.
class Planner {
 public:
  /// Plans for `rank` alone or, without one, for all. The arguments must outlive it.
  Planner(const Header& header, const Options& options, const Job& job, std::optional<int> rank);

  /// Once for each partition that the rank belongs to. Returns the extents of all its aggregators.
  std::vector<Extent> add_partition(std::int64_t number, PartitionInput input);

  /// Takes a rank's plan out.
  Plan finish(int rank);

 private:
  /// Rounds run in this order on all ranks: a turn, and a number within it.
  using RoundKey = std::pair<std::int64_t, std::int64_t>;
  struct Draft {
    std::map<RoundKey, Round> rounds;
    std::vector<Tile> boxes;
  };

  bool plans_for(int rank) const { return !rank_ || *rank_ == rank; }
  std::vector<Share> share_out(const Partition& partition, const std::vector<FileLoad>& files, const Patches& patches,
                               const std::vector<int>& hosts) const;
  Patches restructure(const Patches& patches, const Box& domain);
  void add_round(RoundKey key, int receiver, const std::vector<Tile>& tiles, const Patches& patches,
                 const std::shared_ptr<const Extent>& extent);

  const Header& header_;
  const Options& options_;
  const Job& job_;
  std::optional<int> rank_;
  Partitioning partitioning_;
  Budget budget_;
  std::map<int, Draft> drafts_;
};

}  // namespace idx
