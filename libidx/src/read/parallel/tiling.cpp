#include "read/parallel/tiling.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace idx::reading {
namespace {

/// The smallest lattice that holds both.
Lattice enclose(const Lattice& a, const Lattice& b) {
  const Box box = enclose(a.bounds(), b.bounds());
  Lattice both{.first = box.lo};
  for (int axis = 0; axis < 3; ++axis) {
    std::int64_t stride = a.first[axis] - b.first[axis];
    stride = std::gcd(stride, a.count[axis] > 1 ? a.stride[axis] : 0);
    stride = std::gcd(stride, b.count[axis] > 1 ? b.stride[axis] : 0);
    both.stride[axis] = std::max<std::int64_t>(1, stride);
    both.count[axis] = (box.size()[axis] - 1) / both.stride[axis] + 1;
  }
  return both;
}

}  // namespace

Tiling::Tiling(const PlanInput& input, std::size_t most_bytes)
    : input_(input), most_bytes_(most_bytes), whole_demands_(input.sample_bytes.size()) {
  const Template& bits = input.blocking.bits();
  for (int run = 0; run <= bits.finest_level(); ++run) runs_.emplace_back(bits, run);

  std::map<std::pair<int, Lattice>, int> known;
  for (int index = 0; index < std::ssize(input.wants); ++index) {
    const Want& want = input.wants[index];
    const auto [entry, is_new] = known.try_emplace({want.field, want.samples}, static_cast<int>(demands_.size()));
    if (is_new) {
      demands_.push_back({want.samples});
      whole_demands_[want.field].push_back({entry->second, want.samples});
    }
    demands_[entry->second].wants.push_back(index);
  }
}

Tile Tiling::narrow(int field, int bits, BlockNumber number, const std::vector<Part>& parts) const {
  Tile tile{field, bits, number};
  const Lattice run = runs_[bits].samples(number);
  for (const Part& part : parts) {
    const Lattice samples = common_samples(part.samples, run);
    if (samples.empty()) continue;
    tile.samples = tile.parts.empty() ? samples : enclose(tile.samples, samples);
    tile.parts.push_back({part.demand, samples});
  }
  return tile;
}

std::vector<Tile> Tiling::halves(const Tile& tile) const {
  std::vector<Tile> result;
  for (const BlockNumber number : {2 * tile.number, 2 * tile.number + 1}) {
    Tile half = narrow(tile.field, tile.bits - 1, number, tile.parts);
    if (!half.parts.empty()) result.push_back(std::move(half));
  }
  return result;
}

std::int64_t Tiling::count_blocks(const Tile& tile) const {
  return tile.bits == input_.blocking.bits_per_block() ? 1 : std::ssize(input_.blocking.blocks_holding(tile.samples));
}

/// Reading a block that lies between the parts would waste time, and fail if that block is damaged or missing.
bool Tiling::wants_every_block(const Tile& tile) const {
  if (tile.blocks == 1 || tile.parts.size() == 1) return true;
  std::vector<BlockNumber> wanted;
  for (const Part& part : tile.parts) {
    const std::vector<BlockNumber> blocks = input_.blocking.blocks_holding(part.samples);
    if (std::ssize(blocks) == tile.blocks) return true;
    wanted.insert(wanted.end(), blocks.begin(), blocks.end());
  }
  std::ranges::sort(wanted);
  return std::unique(wanted.begin(), wanted.end()) - wanted.begin() == tile.blocks;
}

void Tiling::add_cover(Tile tile, std::vector<Tile>& tiles) const {
  if (static_cast<std::size_t>(tile.samples.volume()) <= most_bytes_ / input_.sample_bytes[tile.field]) {
    tile.blocks = count_blocks(tile);
    if (wants_every_block(tile)) return tiles.push_back(std::move(tile));
  }
  for (Tile& half : halves(tile)) add_cover(std::move(half), tiles);
}

std::vector<Tile> Tiling::cover(int level) const {
  // Block 0 counts as a level. Any later level is block 1 of the blocking that has one bit less than its number.
  const bool is_first = level == input_.blocking.bits_per_block();
  std::vector<Tile> tiles;
  for (int field = 0; field < std::ssize(whole_demands_); ++field) {
    Tile whole = narrow(field, is_first ? level : level - 1, is_first ? 0 : 1, whole_demands_[field]);
    if (!whole.parts.empty()) add_cover(std::move(whole), tiles);
  }
  return tiles;
}

std::vector<Tile> Tiling::split(const Tile& tile) const {
  std::vector<Tile> result = halves(tile);
  for (Tile& half : result) half.blocks = count_blocks(half);
  return result;
}

}  // namespace idx::reading
