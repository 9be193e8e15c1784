#include "write/tiling.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace idx {
namespace {

/// The whole blocks among `samples` that reach into the box.
Lattice blocks_meeting(Lattice samples, const Index3& shape, const Box& box) {
  const Lattice inside = intersect(samples, box);
  if (inside.empty()) return {};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t first = (inside.first[axis] - samples.first[axis]) / samples.stride[axis];
    samples.first[axis] += (first - first % shape[axis]) * samples.stride[axis];
    samples.count[axis] = round_up(first % shape[axis] + inside.count[axis], shape[axis]);
  }
  return samples;
}

/// Tiles are long in x, so that the caller's rows are read in long runs. A place's tiles of all fields follow each
/// other, and together fill a round, so that a rank sends them in one message.
void add_tiles(const Partition& partition, int level, const Lattice& all, const Job& job, std::int64_t round_bytes,
               std::vector<Tile>& tiles) {
  const Index3 shape = partition.blocking().shape(level);
  const Lattice samples = blocks_meeting(all, shape, partition.box());
  if (samples.empty()) return;
  const std::int64_t place_bytes = job.sample_bytes(partition.header()) * partition.blocking().samples_per_block();
  std::int64_t room = std::max<std::int64_t>(1, round_bytes / place_bytes);
  Index3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = std::min(samples.count[axis], room * shape[axis]);
    room /= size[axis] / shape[axis];
  }
  for (Index3 at{}; at[2] < samples.count[2]; at[2] += size[2]) {
    for (at[1] = 0; at[1] < samples.count[1]; at[1] += size[1]) {
      for (at[0] = 0; at[0] < samples.count[0]; at[0] += size[0]) {
        Lattice part = samples;
        for (int axis = 0; axis < 3; ++axis) {
          part.first[axis] += at[axis] * part.stride[axis];
          part.count[axis] = std::min(size[axis], samples.count[axis] - at[axis]);
        }
        for (const int field : job.fields)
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

Rounds rounds_of_file(const Partition& partition, BlockNumber file, const Job& job, std::int64_t round_bytes) {
  const Header& header = partition.header();
  const Blocking& blocking = partition.blocking();
  std::vector<Tile> tiles;
  if (file == 0) {
    const int last = std::min(header.bits.finest_level(), blocking.level(header.blocks_per_file - 1));
    for (int level = blocking.bits_per_block(); level <= last; ++level) {
      add_tiles(partition, level, partition.to_global(blocking.level_samples(level)), job, round_bytes, tiles);
    }
  } else {
    add_tiles(partition, blocking.level(file), partition.file_samples(file), job, round_bytes, tiles);
  }
  Rounds rounds = group_into_rounds(tiles, header, round_bytes);
  for (std::vector<Tile>& round : rounds) {
    for (std::size_t i = 1; i < round.size(); ++i)
      round[i].offset = round[i - 1].offset + bytes_of(round[i - 1], header);
  }
  return rounds;
}

}  // namespace idx
