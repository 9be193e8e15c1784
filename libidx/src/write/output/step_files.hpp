#pragma once

#include <exception>
#include <future>
#include <optional>
#include <vector>

#include "format/step_record.hpp"
#include "write/encode/exchange.hpp"
#include "write/output/block_places.hpp"
#include "write/output/block_writer.hpp"
#include "write/plan/step_plan.hpp"
#include "write/staging.hpp"

namespace idx {

/// A thread that seals and writes blocks and does not communicate, and the memory in which they wait for it.
struct WritingThread {
  Worker& worker;
  Staging& staging;
};

/// Writes all of a step into its directory: the blocks, the range pyramid and the record.
class StepFiles {
 public:
  /// The arguments must outlive it. `record` comes with the step, its attributes and its partitioning. Without a
  /// `thread`, each round is written as soon as it is complete.
  StepFiles(const StepPlan& plan, const Output& output, Communicator& communicator, std::optional<WritingThread> thread,
            StepRecord& record, CommitReport& report);
  ~StepFiles() { wait(); }
  StepFiles(const StepFiles&) = delete;
  StepFiles& operator=(const StepFiles&) = delete;

  /// Collective. Afterwards the puts are no longer needed. A failure to write does not throw yet.
  void exchange(const std::vector<PatchMemory>& puts, Exchange& exchange, const std::string& absolute_folder,
                const TargetCosts& costs);
  /// Local. Whether `finish` would not have to wait for this rank's thread.
  bool written() const { return !written_.valid() || is_ready(written_); }
  void wait() const;
  /// Collective. Afterwards the record is complete on rank 0, and lacks only the fields elsewhere.
  void finish(TargetCosts& costs);
  /// Collective. In place of what is left, after one of the calls above has thrown.
  void give_up(TargetCosts& costs);

 private:
  /// These two do not throw. A rank whose write fails stays in the exchange, since the others still need its samples
  /// to reach the agreement.
  template <class Work>
  void write(const Work& work);
  void end_writing();

  void take(const Round& round, std::span<std::byte> tiles);
  void write_partition_headers();
  void write_record();

  const StepPlan& plan_;
  const Output& output_;
  Communicator& communicator_;
  std::optional<WritingThread> thread_;
  StepRecord& record_;
  CommitReport& report_;
  std::optional<std::vector<double>> chunk_errors_;
  std::future<void> written_;

  /// Until `written_`, these are the thread's. So are the ranges, unless they are those of chunks.
  CommitTimes writing_;
  StepRanges ranges_;
  BlockPlaces places_;
  BlockWriter blocks_;
  std::exception_ptr failure_;
};

}  // namespace idx
