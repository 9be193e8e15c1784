#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "idx/writer.hpp"
#include "write/encode/patch_memory.hpp"
#include "write/plan/patches.hpp"

namespace idx {

enum class PutKind : std::uint8_t { borrowed, supplied, owned };

/// What this rank has put into a step.
struct PendingStep {
  std::int64_t number = 0;
  StepSetup setup;
  std::vector<Patch> patches{};
  std::vector<PatchMemory> memory{};  ///< One for each patch, like `kinds`.
  std::vector<PutKind> kinds{};
  std::size_t before_latest_put = 0;  ///< How many patches there were.
  std::int64_t put_bytes = 0;
  std::vector<std::shared_ptr<const void>> owned{};
  std::optional<Error> mistake{};  ///< The first one in a put.

  /// These are set by the commit.
  Options options{};
  std::chrono::steady_clock::time_point start{};
  CommitReport report{};  ///< As far as it is known before the pipeline has the step.
};

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace idx
