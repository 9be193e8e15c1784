#include "read/parallel/assignment.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/arithmetic.hpp"

namespace idx::reading {
namespace {

/// Tiles that several ranks want are split until a rank's share of a field is about this many. More would follow the
/// ranks' borders more closely and so send less, but take more and smaller reads.
constexpr std::int64_t border_tiles_per_rank = 8;

std::int64_t blocks_in(const std::vector<Tile>& tiles) {
  std::int64_t blocks = 0;
  for (const Tile& tile : tiles) blocks += tile.blocks;
  return blocks;
}

/// Shares out one level, in three passes. Tiles that a rank wants in full go first, so that no rank fills up with
/// tiles from its borders and then has to leave its interior to others.
class Sharing {
 public:
  Sharing(const PlanInput& input, const Tiling& tiling, const Assign& assign)
      : input_(input), tiling_(tiling), assign_(assign) {}

  void share_out(std::vector<Tile> tiles) {
    loads_.assign(input_.ranks, 0);
    full_wanters_.assign(tiling_.demands().size(), 0);
    field_blocks_.assign(input_.sample_bytes.size(), 0);
    std::int64_t total = 0;
    for (const Tile& tile : tiles) {
      field_blocks_[tile.field] += tile.blocks;
      total += tile.blocks * block_load(tile);
    }
    share_ = divide_up(total, input_.ranks);

    std::vector<Tile> on_borders;
    std::vector<Tile> left_over;
    for (Tile& tile : tiles) give_to_whole_wanter(std::move(tile), on_borders);
    for (Tile& tile : on_borders) give_to_keenest(std::move(tile), left_over);
    for (const Tile& tile : left_over) give_to_any(tile);
  }

 private:
  struct Wanter {
    int rank = 0;
    std::int64_t samples = 0;
  };

  std::int64_t block_load(const Tile& tile) const { return static_cast<std::int64_t>(input_.sample_bytes[tile.field]); }
  bool is_full(int rank) const { return loads_[rank] >= share_; }

  /// A rank that is not full takes any single block, so splitting a tile that was refused comes to an end.
  bool try_give(const Tile& tile, int rank) {
    if (loads_[rank] + (tile.blocks - 1) * block_load(tile) >= share_) return false;
    loads_[rank] += tile.blocks * block_load(tile);
    assign_(tile, rank);
    return true;
  }

  /// Of the ranks that are not full, the one that wants most of the tile.
  std::optional<Wanter> keenest(const Tile& tile) {
    std::map<int, std::int64_t> wanted;
    std::optional<Wanter> best;
    for (const Part& part : tile.parts) {
      const std::vector<int>& wants = tiling_.demands()[part.demand].wants;
      std::size_t& next = full_wanters_[part.demand];
      while (next < wants.size() && is_full(input_.wants[wants[next]].rank)) ++next;
      if (next == wants.size()) continue;
      const int rank = input_.wants[wants[next]].rank;
      const std::int64_t samples = wanted[rank] += part.samples.volume();
      if (!best || samples > best->samples) best = Wanter{rank, samples};
    }
    return best;
  }

  void give_to_whole_wanter(Tile tile, std::vector<Tile>& rest) {
    const auto wanter = keenest(tile);
    const bool wants_all = wanter && wanter->samples >= tile.samples.volume();
    if (wants_all && try_give(tile, wanter->rank)) return;
    const bool is_small =
        tile.blocks == 1 || tile.blocks * border_tiles_per_rank * input_.ranks <= field_blocks_[tile.field];
    if (!wanter || (is_small && !wants_all)) return rest.push_back(std::move(tile));
    for (Tile& half : tiling_.split(tile)) give_to_whole_wanter(std::move(half), rest);
  }

  void give_to_keenest(Tile tile, std::vector<Tile>& rest) {
    const auto wanter = keenest(tile);
    if (!wanter) return rest.push_back(std::move(tile));
    if (try_give(tile, wanter->rank)) return;
    for (Tile& half : tiling_.split(tile)) give_to_keenest(std::move(half), rest);
  }

  /// While a tile is left, the loads add up to less than the shares, so some rank is not full.
  void give_to_any(const Tile& tile) {
    while (is_full(next_rank_)) next_rank_ = (next_rank_ + 1) % input_.ranks;
    if (try_give(tile, next_rank_)) return;
    for (const Tile& half : tiling_.split(tile)) give_to_any(half);
  }

  const PlanInput& input_;
  const Tiling& tiling_;
  const Assign& assign_;
  std::int64_t share_ = 0;
  std::vector<std::int64_t> loads_;
  std::vector<std::int64_t> field_blocks_;
  std::vector<std::size_t> full_wanters_;  ///< For each demand: so many of its first wants are of full ranks.
  int next_rank_ = 0;
};

}  // namespace

void assign_tiles(const PlanInput& input, const Tiling& tiling, const Assign& assign) {
  Sharing sharing(input, tiling, assign);
  std::vector<Tile> waiting;
  for (int level = input.blocking.bits_per_block(); level <= input.blocking.bits().finest_level(); ++level) {
    std::vector<Tile> tiles = tiling.cover(level);
    if (blocks_in(waiting) + blocks_in(tiles) > input.ranks) sharing.share_out(std::exchange(waiting, {}));
    std::ranges::move(tiles, std::back_inserter(waiting));
  }
  sharing.share_out(std::move(waiting));
}

}  // namespace idx::reading
