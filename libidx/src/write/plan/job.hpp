#pragma once

// What all ranks know about a step, and the choices that follow from that alone.

#include <cstdint>
#include <map>
#include <vector>

#include "format/partition.hpp"
#include "idx/options.hpp"

namespace idx {

/// The writer needs room for this many of its largest blocks.
inline constexpr std::int64_t least_blocks_in_memory = 6;
inline constexpr std::int64_t page_bytes = 4096;

/// A cell of the range pyramid normally holds 2^15 stored samples.
inline constexpr int cell_digits = 15;
/// Cells differ in size by whole pages, so those of a sparse step span fewer digits.
inline constexpr int sparse_page_digits = 6;

/// Fields that share a resolution, and so its quota.
struct Demand {
  Resolution resolution;
  std::vector<int> fields{};
};

/// What a sparse step stores. The padding of blocks does not count.
struct Amounts {
  std::int64_t wanted_samples = 0;
  std::int64_t stored_samples = 0;
  std::int64_t stored_bytes = 0;     ///< Before compression.
  std::int64_t fullest_samples = 0;  ///< The most that one field has in one partition.
  std::int64_t finest_level = 0;
};

/// Of one sample of each of the fields.
std::int64_t sample_bytes_of(const std::vector<int>& fields, const Header& header);

struct Job {
  int ranks = 1;
  std::int64_t stripe_bytes = page_bytes;  ///< A multiple of a page.
  std::vector<int> fields{};               ///< Those that the step holds, in rising order.
  std::int64_t put_bytes = 0;              ///< By all ranks.
  bool partial = false;
  std::vector<Demand> demands{};  ///< Empty if every sample of the grid is put and stored.
  /// These three are known once the patches are shared, and only of a sparse step. Rank 0 alone has the boxes, by
  /// field.
  Amounts amounts{};
  std::map<int, std::vector<Coverage>> stored{};
  std::vector<int> reduced{};  ///< The AMR fields that lose cells to their resolution, in rising order.

  bool sparse() const { return !demands.empty(); }
  std::int64_t sample_bytes(const Header& header) const { return sample_bytes_of(fields, header); }
};

/// For a FileStatus::block_bytes, which may be anything.
std::int64_t usable_stripe(std::int64_t block_bytes);

int aggregator_count(const Options& options, int ranks);
Partitioning choose_partitioning(const Header& header, const Options& options, const Job& job);
/// The part of all samples that a partition has.
double share_of_grid(const Header& header, int digits, std::int64_t partition);

/// Cells of 32^3 stored samples, or larger ones where a partition's would not fit the memory limit.
PyramidShape choose_pyramid(const Header& header, const Options& options, const Job& job);

/// How a rank divides its memory limit.
struct Budget {
  std::int64_t block_bytes = 0;     ///< Of the widest field. Two such are scratch, for each of the next.
  std::int64_t blocks_at_once = 1;  ///< How many the threads encode side by side.
  std::int64_t round_bytes = 0;     ///< The most for each of: a round's tiles, received bytes, and sent bytes.
  std::int64_t box_bytes = 0;       ///< For restructured boxes, and chunks that wait for their round.
};

/// Throws, naming the least that works, if the memory limit is too small.
Budget choose_budget(const Header& header, const Options& options, const Job& job);

/// Where the blocks of a file start: past the table and its room for later fields.
std::uint64_t table_room_end(const Header& header);
std::int64_t table_fields(const Header& header);

}  // namespace idx
