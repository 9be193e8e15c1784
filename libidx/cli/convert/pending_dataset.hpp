#pragma once

// A writer makes each step whole or absent. This does the same for all the steps of a conversion.
//
// A new dataset is written in its place, but with its header under a hidden name, so that it appears with one rename.
// If the process is killed, the next conversion finds that header and replaces what belongs to it.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "idx/writer.hpp"

namespace idx::cli {

/// All calls are collective.
class PendingDataset {
 public:
  PendingDataset(const std::string& path, WriterSetup setup, const std::shared_ptr<Communicator>& communicator);

  Writer& writer() { return *writer_; }

  /// Once the writer has no commit under way: makes a new dataset appear, and returns what Writer::close does.
  std::vector<CommitReport> publish();

  /// Takes back the steps that were added, and with them a new dataset. Returns the steps that were replaced, which
  /// stay so.
  std::vector<std::int64_t> discard();

 private:
  std::shared_ptr<Communicator> communicator_;
  std::shared_ptr<class HidingStorage> storage_;
  std::optional<Writer> writer_;
  std::vector<StepEntry> old_steps_;
  bool is_left_over_ = false;  ///< By a conversion that was killed.
};

}  // namespace idx::cli
