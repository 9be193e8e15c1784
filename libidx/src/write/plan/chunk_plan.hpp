#pragma once

// Turns patches of samples into patches of chunks, for the planner. A chunk belongs to the patch that holds its first
// sample. Where a patch's faces are no multiples of 4, its neighbours lend it the up to three layers that it lacks.

#include <map>
#include <vector>

#include "write/plan/patch_lists.hpp"
#include "write/plan/plan.hpp"

namespace idx {

/// Samples of one of this rank's puts that go into the chunks of a put, which may be the same one.
struct Loan {
  Box box;
  int field = 0;
  int from = 0;  ///< Like `to`, a Patch's source.
  int to = 0;
  int to_rank = 0;
};

/// What a rank needs, beside its Plan, to make its chunks.
struct ChunkPlan {
  Header block_header{};  ///< That of the Plan.
  std::vector<Loan> loans{};
  int partition_digits = 0;
  std::map<std::int64_t, Extent> extents{};  ///< Any one of each partition, to tell where its ranges go.
  std::size_t buffer_bytes = 0;              ///< For chunks that wait for their round.
  int threads = 1;
};

/// For the patches that cover a partition. Those that hold no chunk's first sample are left out.
std::vector<Patch> chunk_patches(std::vector<Patch> patches);

/// The options under which a planner that counts chunks cuts the partitions that were chosen by counting samples.
Options with_partitions_fixed(const Header& header, Options options, const Job& job);

/// Runs the planner on the chunks of `inputs`, and fills in `chunks`.
Plan plan_chunks(const Header& header, const Options& options, const Job& job,
                 std::map<std::int64_t, PartitionInput> inputs, int rank, ChunkPlan& chunks);

}  // namespace idx
