#pragma once

// The commits that go on behind the computation.
//
// Under MPI_THREAD_MULTIPLE, a commit copies the caller's arrays, and a thread takes the copies through the whole
// pipeline on a communicator of its own. That thread depends only on the other ranks' threads, all of which have been
// given the same steps. Below that level the thread may not communicate: the caller's thread exchanges and later
// publishes, and the other one gets the complete tiles, and depends only on the file system. Either way, a commit
// that waits for room waits for something that ends without it.

#include <deque>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "write/pipeline.hpp"

namespace idx {

class Backlog {
 public:
  /// Collective. `level` is the lowest of all ranks', and not `single`. While steps are pending, the pipeline is this
  /// object's. `step_bytes` of memory are made ready for the first step.
  Backlog(Pipeline& pipeline, Communicator& communicator, ThreadLevel level, std::size_t staging_limit,
          std::size_t step_bytes);
  /// Finishes the pending steps, as MPI_Finalize does if it comes first.
  ~Backlog();
  Backlog(const Backlog&) = delete;
  Backlog& operator=(const Backlog&) = delete;

  std::size_t size() const { return pending_.size(); }
  bool holds(std::int64_t step) const;

  /// Collective. Takes the step over, unless it could never fit the staging limit. Throws if the puts are at fault.
  bool add(PendingStep& step, const Header& declared);
  /// Collective. Finishes the steps that all ranks have written, and waits for more until only `most_left` are left.
  void collect(std::size_t most_left);
  /// Local. Afterwards the pipeline may be looked at, until the next `add`.
  void wait_for_thread() const;
  /// Local. The steps that `add` and `collect` have found ended, in order.
  std::vector<Outcome> take_ended() { return std::exchange(ended_, {}); }

 private:
  /// It has one or the other.
  struct Entry {
    std::int64_t step = 0;
    std::future<Outcome> outcome{};
    std::unique_ptr<Commit> commit{};

    bool ready() const { return commit ? commit->files->written() : is_ready(outcome); }
  };

  bool add_copy(PendingStep& step, const Header& declared);
  void add_exchanged(const PendingStep& step);
  void finish() noexcept;

  Pipeline& pipeline_;
  int exceptions_at_start_ = std::uncaught_exceptions();
  /// Not the caller's own, as `finish` may run while other ranks are in other collective calls.
  std::shared_ptr<Communicator> callers_;
  std::shared_ptr<Communicator> threads_;  ///< Only under MPI_THREAD_MULTIPLE.
  std::optional<Staging> staging_;
  std::optional<Worker> worker_;
  std::deque<Entry> pending_;
  std::vector<Outcome> ended_;
};

}  // namespace idx
