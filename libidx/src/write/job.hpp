#pragma once

// What all ranks know about a step, and the choices that follow from that alone.

#include <cstdint>
#include <vector>

#include "format/partition.hpp"
#include "idx/options.hpp"

namespace idx {

/// The writer needs room for this many of its largest blocks.
inline constexpr std::int64_t least_blocks_in_memory = 6;
inline constexpr std::int64_t page_bytes = 4096;

struct Job {
  int ranks = 1;
  std::int64_t stripe_bytes = page_bytes;  ///< A multiple of a page.
  std::vector<int> fields{};               ///< Those that the step holds, in rising order.

  /// Of one sample of each of the fields.
  std::int64_t sample_bytes(const Header& header) const;
};

/// For a FileStatus::block_bytes, which may be anything.
std::int64_t usable_stripe(std::int64_t block_bytes);

int aggregator_count(const Options& options, int ranks);
Partitioning choose_partitioning(const Header& header, const Options& options, const Job& job);
/// The part of all samples that a partition has.
double share_of_grid(const Header& header, int digits, std::int64_t partition);

/// Cells of 32^3 samples, or larger ones where a partition's would not fit the memory limit.
PyramidShape choose_pyramid(const Header& header, const Options& options, const Job& job);

/// How a rank divides its memory limit.
struct Budget {
  std::int64_t block_bytes = 0;  ///< Of the widest field. Two such are scratch.
  std::int64_t round_bytes = 0;  ///< The most for each of: a round's tiles, received bytes, and sent bytes.
  std::int64_t box_bytes = 0;    ///< For restructured boxes.
};

/// Throws, naming the least that works, if the memory limit is too small.
Budget choose_budget(const Header& header, const Options& options, const Job& job);

/// Where the blocks of a file start: past the table and its room for later fields.
std::uint64_t table_room_end(const Header& header);
std::int64_t table_fields(const Header& header);

}  // namespace idx
