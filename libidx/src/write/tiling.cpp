#include "write/tiling.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace idx {

Tiling::Tiling(const Header& header, std::vector<int> fields, std::int64_t round_bytes)
    : header_(header),
      blocks_(header.blocking()),
      files_(header.bits, header.bits_per_block + log2_down(header.blocks_per_file)),
      fields_(std::move(fields)),
      round_bytes_(round_bytes) {
  // A place's tiles of all fields share a round where they can, so that a rank sends them in one message.
  std::int64_t sample_bytes = 0;
  for (const int field : fields_) sample_bytes += static_cast<std::int64_t>(header.fields[field].field.sample_bytes());
  blocks_per_tile_ = std::max<std::int64_t>(1, round_bytes / (sample_bytes * blocks_.samples_per_block()));
}

std::vector<BlockNumber> Tiling::files_holding(const Box& box) const {
  std::vector<BlockNumber> files = files_.blocks_holding(lattice_in(box));
  for (BlockNumber& file : files) file *= header_.blocks_per_file;
  return files;
}

Lattice Tiling::samples(BlockNumber file) const { return files_.samples(file / header_.blocks_per_file); }

/// `samples` are whole blocks of one level. Tiles are long in x, so that the caller's rows are read in long runs.
void Tiling::add_tiles(int level, const Lattice& samples, std::vector<Tile>& tiles) const {
  const Lattice inside = intersect(samples, header_.box);
  if (inside.empty()) return;
  const Index3 shape = blocks_.shape(level);
  Index3 blocks{};
  Index3 per_tile{};
  std::int64_t room = blocks_per_tile_;
  for (int axis = 0; axis < 3; ++axis) {
    blocks[axis] = divide_up(inside.count[axis], shape[axis]);
    per_tile[axis] = std::min(blocks[axis], room);
    room /= per_tile[axis];
  }
  for (Index3 at{}; at[2] < blocks[2]; at[2] += per_tile[2]) {
    for (at[1] = 0; at[1] < blocks[1]; at[1] += per_tile[1]) {
      for (at[0] = 0; at[0] < blocks[0]; at[0] += per_tile[0]) {
        Lattice part = samples;
        for (int axis = 0; axis < 3; ++axis) {
          part.first[axis] += at[axis] * shape[axis] * part.stride[axis];
          part.count[axis] = std::min(per_tile[axis], blocks[axis] - at[axis]) * shape[axis];
        }
        for (const int field : fields_)
          tiles.push_back({.field = field, .level = level, .samples = part, .block_shape = shape});
      }
    }
  }
}

std::vector<std::vector<Tile>> Tiling::rounds(BlockNumber file) const {
  std::vector<Tile> tiles;
  if (file == 0) {
    for (int level = blocks_.bits_per_block(); level <= files_.bits_per_block(); ++level) {
      add_tiles(level, blocks_.level_samples(level), tiles);
    }
  } else {
    add_tiles(blocks_.level(file), samples(file), tiles);
  }
  std::vector<std::vector<Tile>> rounds;
  std::size_t used = 0;
  for (Tile& tile : tiles) {
    const std::size_t bytes = bytes_of(tile, header_);
    if (rounds.empty() || used + bytes > static_cast<std::size_t>(round_bytes_)) {
      rounds.emplace_back();
      used = 0;
    }
    tile.offset = used;
    used += bytes;
    rounds.back().push_back(tile);
  }
  return rounds;
}

std::size_t bytes_of(const Tile& tile, const Header& header) {
  return tile.samples.volume() * header.fields[tile.field].field.sample_bytes();
}

}  // namespace idx
