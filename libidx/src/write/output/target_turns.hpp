#pragma once

// How ranks take turns at the targets. Rank 0 is the coordinator.
//
// No rank can wait for ever, although one that waits for a turn holds back samples that other aggregators need:
//
// 1. A turn covers one request to the file system, and never a wait for another rank. So every turn ends.
// 2. While no turn is under way, the scheduler grants one if any is wanted. A step has only so many turns, so every
//    wanted turn is granted, provided that the coordinator goes on answering.
// 3. It does: wherever rank 0 waits, for samples, in a collective call or for a turn of its own, it serves the notes.
//    And it does not leave before `end`, which no rank enters while it has a turn to take.
//
// To the exchange, a wait for a turn is therefore just a slow write, and its own argument holds. That would not be so
// if a file kept its turn from one round to the next.

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "idx/communicator.hpp"
#include "write/output/target_scheduler.hpp"
#include "write/worker.hpp"

namespace idx {

/// For one step.
class TargetTurns {
 public:
  /// Local. Only rank 0's scheduler is used. The communicator must outlive it.
  TargetTurns(Communicator& communicator, TargetScheduler scheduler);
  ~TargetTurns();
  TargetTurns(const TargetTurns&) = delete;
  TargetTurns& operator=(const TargetTurns&) = delete;

  /// Sends a note that wants a turn, waits for the turn, and returns its target.
  int wait_for(const TurnNote& note);
  void tell(const TurnNote& note);

  /// Runs `work`, which may take turns but must not communicate otherwise. Where MPI allows threads, the coordinator
  /// leaves it to another thread and goes on serving. Its own slow write would else keep all targets idle.
  void attend(const std::function<void()>& work);

  /// Collective. Returns the targets' costs, on rank 0.
  std::vector<double> end();

 private:
  static constexpr int no_grant = -1;

  void serve();
  int take_grant();

  Communicator& communicator_;
  bool coordinates_;
  std::int64_t sent_ = 0;
  std::int64_t taken_ = 0;
  bool attended_ = false;  ///< Whether the helper takes the turns. It must not use the communicator.
  std::mutex mutex_;
  TargetScheduler scheduler_;
  std::atomic<int> own_grant_ = no_grant;
  std::optional<Worker> helper_;
};

}  // namespace idx
