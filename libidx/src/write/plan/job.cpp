#include "write/plan/job.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "format/block_table.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

/// Large enough for a file system, and small enough to stay in cache until it is written. A round grows to whole
/// stripes, and to a block of each field, which then travel together.
constexpr std::int64_t usual_round_bytes = std::int64_t{3} << 20;
constexpr std::int64_t most_round_bytes_for_fields = std::int64_t{8} << 20;
constexpr std::int64_t most_stripe_bytes = std::int64_t{16} << 20;
/// Enough to pay for starting a thread.
constexpr int blocks_per_thread = 4;
constexpr int ranks_per_aggregator = 64;
constexpr std::int64_t ranks_per_partition = 4096;
/// Each field of a rank is a patch, and a partition's list and plans must stay well within the memory limit.
constexpr std::int64_t patches_per_partition = 16384;
constexpr std::int64_t least_ranks_per_partition = 64;
/// The aggregators of a sparse step get equal shares to within a round, so each should have several.
constexpr std::int64_t sparse_rounds_per_aggregator = 16;
constexpr std::int64_t least_sparse_round_bytes = std::int64_t{1} << 20;
/// About what a cell takes in memory, with its copies on the way to the file.
constexpr std::int64_t cell_bytes = 128;
constexpr std::int64_t channel_bytes = 64;
constexpr std::uint64_t least_range_bytes = std::uint64_t{1} << 20;

}  // namespace

std::int64_t sample_bytes_of(const std::vector<int>& fields, const Header& header) {
  std::size_t bytes = 0;
  for (const int field : fields) bytes += header.fields[field].field.sample_bytes();
  return static_cast<std::int64_t>(bytes);
}

std::int64_t usable_stripe(std::int64_t block_bytes) {
  return round_up(std::clamp(block_bytes, page_bytes, most_stripe_bytes), page_bytes);
}

int aggregator_count(const Options& options, int ranks) {
  const int usual = std::max(ranks_per_aggregator, ranks / ranks_per_aggregator);
  return std::min(ranks, options.aggregators > 0 ? options.aggregators : usual);
}

double share_of_grid(const Header& header, int digits, std::int64_t partition) {
  return static_cast<double>(partition_box(header, digits, partition).volume()) /
         static_cast<double>(header.box.volume());
}

Partitioning choose_partitioning(const Header& header, const Options& options, const Job& job) {
  const int most = std::min(header.bits.finest_level() - header.bits_per_block, log2_down(limits::partitions));
  Partitioning partitioning{.index = options.index};
  if (options.partitions > 0) partitioning.digits = std::min(most, log2_down(options.partitions));
  const auto ranks =
      std::clamp(patches_per_partition / std::ssize(job.fields), least_ranks_per_partition, ranks_per_partition);
  // Partition 0 is the fullest.
  while (options.partitions == 0 && partitioning.digits < most &&
         job.ranks * share_of_grid(header, partitioning.digits, 0) > static_cast<double>(ranks)) {
    ++partitioning.digits;
  }
  return partitioning;
}

PyramidShape choose_pyramid(const Header& header, const Options& options, const Job& job) {
  const int digits = choose_partitioning(header, options, job).digits;
  std::int64_t bytes_per_cell = 0;
  for (const int field : job.fields)
    bytes_per_cell += cell_bytes + channel_bytes * channel_count(header.fields[field].field);
  const auto most_cells =
      static_cast<std::int64_t>(std::max(options.memory_limit / 4, least_range_bytes)) / bytes_per_cell;
  const int finest = job.sparse() ? static_cast<int>(job.amounts.finest_level) : header.bits.finest_level();
  PyramidShape shape{.cell_depth = std::max(digits, finest - cell_digits), .partition_depth = digits};
  if (job.sparse()) shape.page_digits = std::clamp(header.bits_per_block, 1, sparse_page_digits);
  const auto cells = [&] {
    const std::int64_t dense =
        lattice_in(partition_box(header, digits, 0), header.bits.stride(shape.cell_depth)).volume();
    // Sparse cells are, on average, about an eighth full.
    return job.sparse() ? std::min(dense, job.amounts.fullest_samples >> (finest - shape.cell_depth - 3)) : dense;
  };
  while (shape.cell_depth > digits && cells() > most_cells) --shape.cell_depth;
  shape.sample_digits = finest - shape.cell_depth;
  return shape;
}

Budget choose_budget(const Header& header, const Options& options, const Job& job) {
  std::size_t widest = 0;
  for (const int field : job.fields) widest = std::max(widest, header.fields[field].field.sample_bytes());
  Budget budget{.block_bytes = static_cast<std::int64_t>(widest) << header.bits_per_block};
  const auto limit = static_cast<std::int64_t>(std::min<std::uint64_t>(options.memory_limit, std::uint64_t{1} << 62));
  if (const std::int64_t least = least_blocks_in_memory * budget.block_bytes; limit < least) {
    throw Error(ErrorCode::invalid_argument, "memory_limit=" + std::to_string(limit) +
                                                 " is too small for these blocks; the least that works is " +
                                                 std::to_string(least));
  }
  // A quarter is kept for bookkeeping. Restructuring and chunks take what the rounds leave, and at least half.
  const std::int64_t usable = (limit - 2 * budget.block_bytes) / 4 * 3;
  const std::int64_t of_all_fields =
      std::min(job.sample_bytes(header) << header.bits_per_block, most_round_bytes_for_fields);
  std::int64_t most =
      std::min(round_up(std::max(usual_round_bytes, of_all_fields), job.stripe_bytes),
               usable / (options.restructure == Restructure::off && !header.samples_are_chunks ? 3 : 6));
  if (job.sparse()) {
    const std::int64_t part =
        job.amounts.stored_bytes / aggregator_count(options, job.ranks) / sparse_rounds_per_aggregator;
    most = std::min(
        most, options.aggregators > 0 ? part : round_up(std::max(part, least_sparse_round_bytes), job.stripe_bytes));
  } else if (options.aggregators > 0) {
    // There must be rounds enough for all who were asked to write.
    const double step_bytes = static_cast<double>(job.sample_bytes(header)) * static_cast<double>(header.box.volume());
    most = static_cast<std::int64_t>(
        std::min(static_cast<double>(most), step_bytes / aggregator_count(options, job.ranks)));
  }
  budget.round_bytes = std::max(budget.block_bytes, most);
  // Each block that is being encoded takes twice its size. Together they get half of the quarter.
  if (options.threads > 1) {
    budget.blocks_at_once =
        std::clamp<std::int64_t>(limit / 16 / budget.block_bytes, 1, std::int64_t{blocks_per_thread} * options.threads);
  }
  budget.box_bytes = std::max<std::int64_t>(0, usable - 3 * budget.round_bytes);
  return budget;
}

std::int64_t table_fields(const Header& header) {
  return std::max(header.extension->field_room, std::ssize(header.fields));
}

std::uint64_t table_room_end(const Header& header) {
  return entry_offset(table_fields(header), 0, header.blocks_per_file);
}

}  // namespace idx
