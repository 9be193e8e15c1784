#pragma once

#include <cstdint>
#include <vector>

#include "idx/box.hpp"
#include "idx/field.hpp"
#include "idx/options.hpp"
#include "idx/template.hpp"

namespace idx {

/// A job whose ranks each hold one even share of the grid.
struct DryRunSetup {
  Index3 size{};
  Index3 ranks{};  ///< Along each axis. They are numbered x fastest.
  std::vector<Field> fields{};
  Options options{};
};

/// A figure that each rank has.
struct PerRank {
  double mean = 0;
  std::int64_t most = 0;
};

/// The files whose finest level is `level`.
struct LevelPlan {
  int level = 0;
  std::int64_t files = 0;
  std::int64_t aggregators = 0;
  /// With the ranks cut into as many equal ranges as there are aggregators: the share of ranges that hold one.
  double spread = 0;
};

/// One step as it is planned. Sizes are before compression.
struct DryRun {
  Template bits;
  int bits_per_block = 0;
  std::int64_t blocks_per_file = 0;
  std::int64_t partitions = 0;   ///< Those that are not empty.
  std::int64_t files = 0;        ///< Of blocks, before any merge.
  std::int64_t final_files = 0;  ///< All that the step's directory holds after the commit.
  std::int64_t aggregators = 0;
  std::vector<LevelPlan> levels{};
  std::int64_t sample_bytes = 0;
  std::int64_t merge_bytes = 0;  ///< Of the samples that a merge rewrites.
  PerRank known_patches{};
  PerRank messages_sent{};
  PerRank messages_received{};
  PerRank bytes_sent{};
  PerRank memory_bytes{};  ///< Buffers, the plan and the patch lists.
};

/// Local, and safe for several threads. Runs the writer's planner for every rank of a job, in this process and without
/// any file. Throws as a Writer would for a bad setup, and ErrorCode::invalid_argument for a value rule.
DryRun dry_run(const DryRunSetup& setup);

}  // namespace idx
