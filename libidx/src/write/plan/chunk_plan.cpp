#include "write/plan/chunk_plan.hpp"

#include "format/chunks.hpp"

namespace idx {
namespace {

void add_loans(const Patches& patches, int rank, std::vector<Loan>& loans) {
  for (const Patch& lender : patches.all()) {
    if (lender.rank != rank) continue;
    Box reach = lender.box;
    for (std::int64_t& first : reach.lo) first -= first % chunk_edge;
    for (const int index : patches.holding(lattice_in(reach, {chunk_edge, chunk_edge, chunk_edge}))) {
      const Patch& owner = patches[index];
      if (owner.field != lender.field) continue;
      loans.push_back({.box = intersect(lender.box, samples_of_chunks(chunks_starting_in(owner.box))),
                       .field = lender.field,
                       .from = lender.source,
                       .to = owner.source,
                       .to_rank = owner.rank});
    }
  }
}

}  // namespace

std::vector<Patch> chunk_patches(std::vector<Patch> patches) {
  for (Patch& patch : patches) patch.box = chunks_starting_in(patch.box);
  std::erase_if(patches, [](const Patch& patch) { return patch.box.empty(); });
  return patches;
}

Options with_partitions_fixed(const Header& header, Options options, const Job& job) {
  options.partitions = choose_partitioning(header, options, job).count();
  return options;
}

Plan plan_chunks(const Header& header, const Options& options, const Job& job,
                 std::map<std::int64_t, PartitionInput> inputs, int rank, ChunkPlan& chunks) {
  chunks = {.block_header = block_header(header), .partition_digits = choose_partitioning(header, options, job).digits};
  const Options fixed = with_partitions_fixed(header, options, job);
  Planner planner(chunks.block_header, fixed, job, rank);
  for (auto& [partition, input] : inputs) {
    add_loans(Patches(input.patches), rank, chunks.loans);
    input.patches = chunk_patches(std::move(input.patches));
    chunks.extents[partition] = planner.add_partition(partition, std::move(input)).front();
  }
  Plan plan = planner.finish(rank);
  chunks.buffer_bytes = choose_budget(chunks.block_header, fixed, job).box_bytes - plan.box_bytes;
  chunks.threads = options.threads;
  return plan;
}

}  // namespace idx
