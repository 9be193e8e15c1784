#pragma once

// What Source::watch gives. Every call is local, and results are the caller's.

#include <cstdint>
#include <optional>
#include <vector>

#include "idx/description.hpp"

namespace idx {

/// How a dataset's steps have changed. Each list rises.
struct StepChanges {
  std::vector<StepEntry> committed{};
  std::vector<StepEntry> replaced{};  ///< As they are now.
  std::vector<std::int64_t> dropped{};

  bool empty() const { return committed.empty() && replaced.empty() && dropped.empty(); }

  bool operator==(const StepChanges&) const = default;
};

/// A pure function. Both lists rise. A merge changes no sample, so it is no change.
StepChanges changes_between(const std::vector<StepEntry>& before, const std::vector<StepEntry>& after);

/// Follows a running simulation.
class Watch {
 public:
  virtual ~Watch() = default;

  /// Waits until there are changes since the last call. Gives nothing once closed. Throws if the dataset or the
  /// connection is lost. One thread at a time.
  virtual std::optional<StepChanges> next() = 0;

  /// Wakes `next`. Any thread may call it.
  virtual void close() = 0;
};

}  // namespace idx
