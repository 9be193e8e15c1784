#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codec/codec.hpp"
#include "format/file_names.hpp"
#include "idx/storage.hpp"
#include "write/plan.hpp"
#include "write/range_collector.hpp"

namespace idx {

/// Where a step's files go before it is committed.
struct Staging {
  Storage* storage = nullptr;
  std::string directory;
  Generation generation = 0;
};

/// An aggregator's output: seals the blocks of each round, and appends them to their file.
class BlockWriter {
 public:
  BlockWriter(const Header& header, const Options& options, Staging staging, const std::vector<int>& fields);

  /// `buffer` holds the round's complete tiles, and is overwritten. Rounds of one file must follow each other.
  void write(const Round& round, std::span<std::byte> buffer);
  /// Completes the last file.
  void finish();

  std::uint64_t stored_bytes() const { return stored_bytes_; }
  std::map<int, RangeCollector>& ranges() { return ranges_; }

 private:
  void start_file(BlockNumber first_block);
  /// Moves the block's stored form to `out`, which is at or before `block`, and returns its size.
  std::size_t seal(const Tile& tile, const Lattice& samples, std::span<const std::byte> block, std::byte* out,
                   std::uint64_t offset);
  std::span<const std::byte> in_hz_order(int level, std::span<const std::byte> block);

  const Header& header_;
  const Options& options_;
  Staging staging_;
  Blocking blocking_;
  std::map<int, RangeCollector> ranges_;
  Compressor compressor_;
  std::pair<int, std::vector<std::uint32_t>> hz_order_{-1, {}};  ///< Of the latest level.
  Bytes reordered_;
  Bytes compressed_;

  std::unique_ptr<File> file_;
  BlockNumber first_block_ = 0;
  std::vector<EntryBytes> table_;  ///< The label, then the entries.
  std::uint64_t end_ = 0;
  std::uint64_t stored_bytes_ = 0;
};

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

}  // namespace idx
