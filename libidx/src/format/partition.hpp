#pragma once

// The template's first k digits cut the grid into P = 2^k partitions, numbered by those digits. The rest of the
// template is a partition's local one.
//
// Local block j >= 1 of partition p, with l the largest power of two up to j, is global block l*P + p*l + (j - l),
// sample for sample. The P local blocks 0 together hold the global blocks 0 to P - 1. So with F blocks to a file,
// only the global files 0 to P - 1 draw on more than a partition's own file. These are what a merge writes.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "format/header.hpp"
#include "format/step_record.hpp"

namespace idx {

/// For a local block of at least 1.
BlockNumber global_block(int digits, std::int64_t partition, BlockNumber local);
/// The inverse, for a global block of at least P: the partition and the local block.
std::pair<std::int64_t, BlockNumber> local_block(int digits, BlockNumber global);

/// The part of the grid that a partition covers. It may be empty.
Box partition_box(const Header& header, int digits, std::int64_t partition);
/// In rising order.
std::vector<std::int64_t> partitions_meeting(const Template& bits, int digits, const Box& box);

/// A box of whole blocks of one level, in one file. Each has samples in the partition.
struct BlockBox {
  int level = 0;  ///< In the partition's own numbering.
  Lattice samples;
};

/// The blocks and files that one partition writes. It numbers them in its own way: locally, or, under the global
/// index, globally. All positions are global. With no digits, it is the whole dataset.
class Partition {
 public:
  Partition(const Header& header, const Partitioning& partitioning, std::int64_t number);

  std::int64_t number() const { return number_; }
  const Box& box() const { return box_; }
  /// A header in whose numbering, and coordinates, the partition's blocks are.
  const Header& header() const { return header_; }
  const Blocking& blocking() const { return blocking_; }

  /// Moves samples from the header's coordinates to global ones.
  Lattice to_global(Lattice samples) const;
  Lattice samples(BlockNumber block) const { return to_global(blocking_.samples(block)); }
  BlockNumber block_of(Index3 position) const;
  /// The first blocks of the files that hold samples of `box`, in rising order: all, or those of the levels up to one
  /// of the dataset's.
  std::vector<BlockNumber> files_holding(Box box, int level = Template::most_digits) const;
  /// The files that hold any of `blocks`, and which, likewise. Its time follows those files, and not the grid.
  std::map<BlockNumber, std::vector<BlockBox>> stored_by_file(const StoredBlocks& blocks,
                                                              int last_level = Template::most_digits) const;
  /// All samples of a file, whichever levels they are on.
  Lattice file_samples(BlockNumber file) const { return to_global(files_.samples(file / header_.blocks_per_file)); }

  /// The number that a block's checksum covers. For a whole global block, that block's number.
  std::uint64_t identity(BlockNumber block) const;
  /// The first block of the global file that this one is, if it is one.
  std::optional<BlockNumber> global_file(BlockNumber file) const;
  /// The number in a file's label.
  std::uint64_t label(BlockNumber file) const { return global_file(file).value_or(private_number(file)); }
  /// The name that it is written under.
  std::string file_name(BlockNumber file) const;
  std::string global_name(BlockNumber global_file) const;

 private:
  bool numbers_globally() const { return partitioning_.digits == 0 || partitioning_.index == PartitionIndex::global; }
  int skipped_digits() const { return numbers_globally() ? 0 : partitioning_.digits; }
  std::vector<BlockNumber> files_of(Lattice samples) const;
  std::uint64_t private_number(BlockNumber number) const;

  Partitioning partitioning_;
  std::int64_t number_;
  Box box_;
  Index3 origin_;
  Header header_;
  Blocking blocking_;
  Blocking files_;
};

/// The text of a header under which other readers open one partition of the local index.
std::string partition_header_text(const Partition& partition);

}  // namespace idx
