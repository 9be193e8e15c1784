#include "read/strips.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace idx {
namespace {

/// A zone's coarsest level is at most so many below the finest, and below the woven one. The latter bounds the buffer.
constexpr int zone_levels = 5;
constexpr int staged_levels = 3;

Index3 region_size(const Blocking& blocking, int level) {
  return blocking.bits().stride(std::max(0, level - 1 - blocking.bits_per_block()));
}

std::vector<StripZone> zones_of(const Blocking& blocking, std::span<const BlockNumber> blocks, const Index3& size) {
  // By the zone's z, y and x, and then by the level and the strip's z and y.
  std::map<Index3, std::map<Index3, Strip>> zones;
  for (const BlockNumber block : blocks) {
    const auto [x, y, z] = blocking.bits().position(block << blocking.bits_per_block());
    zones[{z - z % size[2], y - y % size[1], x - x % size[0]}][{blocking.level(block), z, y}].push_back(block);
  }
  std::vector<StripZone> result;
  for (auto& [place, strips] : zones) {
    const auto [z, y, x] = place;
    StripZone& zone = result.emplace_back(StripZone{{{x, y, z}, {x + size[0], y + size[1], z + size[2]}}, {}});
    for (auto& [row, strip] : strips) zone.strips.push_back(std::move(strip));
  }
  return result;
}

}  // namespace

std::optional<int> woven_level(const Blocking& blocking, const Lattice& samples) {
  const Template& bits = blocking.bits();
  if (samples.first[0] % samples.stride[0] != 0) return std::nullopt;
  for (int level = bits.finest_level(); level > blocking.bits_per_block(); --level) {
    if (bits.axis(level) == 0 && bits.stride(level)[0] == samples.stride[0]) return level;
  }
  return std::nullopt;
}

std::vector<StripZone> take_finest_zones(const Blocking& blocking, std::vector<BlockNumber>& blocks,
                                         const ZoneLimits& limits) {
  const int finest = blocking.level(blocks.back());
  // No level has narrower blocks than the finest.
  const std::int64_t block_width = region_size(blocking, finest)[0];
  const auto most_blocks = static_cast<std::int64_t>(std::bit_floor(limits.most_strip_blocks));
  const std::int64_t width = block_width * std::min(most_blocks, blocking.bits().extent()[0] / block_width);
  int level = finest - zone_levels;
  if (limits.woven_level && *limits.woven_level <= finest) level = std::max(level, *limits.woven_level - staged_levels);
  for (;; ++level) {
    const Index3 size = region_size(blocking, level);
    if (size[0] > width) continue;
    const auto first = std::ranges::lower_bound(blocks, level, {}, [&](auto block) { return blocking.level(block); });
    auto zones = zones_of(blocking, {first, blocks.end()}, {width, size[1], size[2]});
    if (zones.size() < limits.least_zones && level < finest) continue;
    blocks.erase(first, blocks.end());
    return zones;
  }
}

Lattice samples_to_stage(const Blocking& blocking, const StripZone& zone, const Lattice& wanted, int woven_level) {
  if (blocking.level(zone.strips.front().front()) >= woven_level) return {};
  const Lattice inside = intersect(wanted, zone.box);
  const Lattice woven = common_samples(inside, blocking.level_samples(woven_level));
  if (woven.empty()) return {};
  std::size_t blocks = 0;
  for (const Strip& strip : zone.strips) blocks += blocking.level(strip.front()) == woven_level ? strip.size() : 0;
  if (blocks < blocking.blocks_holding(woven).size()) return {};
  return common_samples(inside, lattice_in(zone.box, blocking.bits().stride(woven_level - 1)));
}

}  // namespace idx
