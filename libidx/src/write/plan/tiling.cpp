#include "write/plan/tiling.hpp"

#include <algorithm>

namespace idx {
namespace {

/// Tiles are long in x, so that the caller's rows are read in long runs. A place's tiles of all fields follow each
/// other, and together fill a round, so that a rank sends them in one message.
void add_tiles(const Partition& partition, const BlockBox& blocks, const std::vector<int>& fields,
               std::int64_t round_bytes, std::vector<Tile>& tiles) {
  const auto& [level, samples] = blocks;
  const Index3 shape = partition.blocking().shape(level);
  const std::int64_t place_bytes =
      sample_bytes_of(fields, partition.header()) * partition.blocking().samples_per_block();
  std::int64_t room = std::max<std::int64_t>(1, round_bytes / place_bytes);
  Index3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = std::min(samples.count[axis], room * shape[axis]);
    room /= size[axis] / shape[axis];
  }
  for (Index3 at{}; at[2] < samples.count[2]; at[2] += size[2]) {
    for (at[1] = 0; at[1] < samples.count[1]; at[1] += size[1]) {
      for (at[0] = 0; at[0] < samples.count[0]; at[0] += size[0]) {
        const Box place{at, {at[0] + size[0], at[1] + size[1], at[2] + size[2]}};
        const Lattice part = part_of(samples, intersect(place, {{}, samples.count}));
        for (const int field : fields)
          tiles.push_back({.field = field, .level = level, .samples = part, .block_shape = shape});
      }
    }
  }
}

}  // namespace

Rounds group_into_rounds(const std::vector<Tile>& tiles, const Header& header, std::int64_t round_bytes) {
  Rounds rounds;
  std::size_t used = 0;
  for (const Tile& tile : tiles) {
    const std::size_t bytes = bytes_of(tile, header);
    if (rounds.empty() || used + bytes > static_cast<std::size_t>(round_bytes)) {
      rounds.emplace_back();
      used = 0;
    }
    used += bytes;
    rounds.back().push_back(tile);
  }
  return rounds;
}

std::map<BlockNumber, FileContents> contents_of_files(const Partition& partition,
                                                      const std::vector<StoredFields>& stored) {
  std::map<BlockNumber, FileContents> files;
  for (const StoredFields& group : stored) {
    for (const auto& [file, boxes] : partition.stored_by_file(group.blocks)) {
      for (const BlockBox& box : boxes) files[file].emplace_back(box, &group);
    }
  }
  for (auto& [file, contents] : files)
    std::ranges::stable_sort(contents, {}, [](const auto& content) { return content.first.level; });
  return files;
}

Rounds rounds_of_file(const Partition& partition, const FileContents& contents, std::int64_t round_bytes) {
  const Header& header = partition.header();
  std::vector<Tile> tiles;
  for (const auto& [blocks, group] : contents) add_tiles(partition, blocks, group->fields, round_bytes, tiles);
  Rounds rounds = group_into_rounds(tiles, header, round_bytes);
  for (std::vector<Tile>& round : rounds) {
    for (std::size_t i = 1; i < round.size(); ++i)
      round[i].offset = round[i - 1].offset + bytes_of(round[i - 1], header);
  }
  return rounds;
}

}  // namespace idx
