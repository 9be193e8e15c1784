#pragma once

#include <memory>
#include <string>

#include "write/pending_step.hpp"
#include "write/plan/chunk_plan.hpp"

namespace idx {

/// All that was decided for a step. It never changes, so steps that are still being written can share it with later
/// ones, or keep it while those get another.
struct StepPlan {
  Header header;
  Options options;
  std::vector<Patch> patches;  ///< This rank's.
  Bytes resolutions;
  Job job;
  ChunkPlan chunks{};  ///< Only under zfp:rate.
  Plan rounds{};

  /// The header in whose terms the rounds are.
  const Header& block_header() const { return header.rate > 0 ? chunks.block_header : header; }
  /// Local. Whether, as far as this rank knows, `step` would get the same plan.
  bool serves(const PendingStep& step) const;
};

/// Collective. Checks the patches and plans. A header without a file template gets its layout from this step.
std::shared_ptr<const StepPlan> plan_step(const Header& header, const PendingStep& step, std::int64_t stripe_bytes,
                                          const std::string& folder_name, Communicator& communicator);

}  // namespace idx
