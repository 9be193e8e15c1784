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

/// Room for each thread to have two pieces of a read under way, within bounds.
Capacity capacity_of(int workers, int threads);

std::unique_ptr<Crew> crew_of_threads(OpenDatasets& datasets, int threads);

/// The other ranks of MPI_COMM_WORLD, each with this many threads.
std::unique_ptr<Crew> crew_of_ranks(int ranks, int threads);

/// What those ranks do, on their main threads, until rank 0 dismisses them.
void serve_rank_0(OpenDatasets& datasets, int rank, int threads, const StopRequested& stop_requested);

}  // namespace idx::server
