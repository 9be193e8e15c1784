#pragma once

#include <functional>
#include <memory>

#include "schedule/dispatcher.hpp"
#include "work/worker.hpp"

namespace idx::server {

using StopRequested = std::function<bool()>;

/// The workers as rank 0 sees them: the other ranks or, when it is alone, its own threads.
class Crew {
 public:
  virtual ~Crew() = default;

  virtual Dispatcher& dispatcher() = 0;

  /// On the main thread. Keeps tasks and results moving until any rank is asked to stop.
  virtual void run(const StopRequested& stop_requested) = 0;

  /// On the main thread, once the dispatcher has stopped. Waits until the other ranks have left `serve_rank_0`.
  virtual void dismiss() = 0;
};

/// For a capacity of one worker.
std::unique_ptr<Crew> crew_of_threads(const Capacity& capacity, Execute execute);

/// The other ranks of MPI_COMM_WORLD: worker i is rank i + 1.
std::unique_ptr<Crew> crew_of_ranks(const Capacity& capacity);

/// What those ranks do, on their main threads, until rank 0 dismisses them. `interrupt` makes the tasks that still
/// run then end soon.
void serve_rank_0(int threads, Execute execute, const StopRequested& stop_requested,
                  const std::function<void()>& interrupt);

}  // namespace idx::server
