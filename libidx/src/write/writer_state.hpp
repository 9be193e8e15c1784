#pragma once

// What stands behind the public Writer and Step, on the caller's thread.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/configuration.hpp"
#include "write/backlog.hpp"

namespace idx {

struct Step::Impl {
  Writer::Impl* writer = nullptr;
  PendingStep step;
};

/// Whatever decides on a collective call is the same on all ranks, so all take the same branches. When a collective
/// call throws, no commit is pending any more, so a program that gives up then loses nothing else.
class Writer::Impl {
 public:
  Impl(const std::string& path, const WriterSetup& setup, std::shared_ptr<Communicator> communicator);

  /// The grid and the fields. The pipeline's header, which another thread may be changing, also has the layout.
  const Header& declared() const { return declared_; }
  const std::vector<StepEntry>& steps() const { return steps_; }
  const Options& options() const { return configuration_.options(); }
  int rank() const { return communicator_->rank(); }

  void add_field(const Field& field);
  PendingStep begin_step(std::int64_t number, StepSetup setup);
  CommitReport commit(PendingStep step);
  std::vector<std::int64_t> remove_steps(std::int64_t first, std::int64_t last, std::int64_t stride);
  std::vector<CommitReport> wait();
  void finish_pending() { catch_up(); }
  std::vector<CommitReport> close();

 private:
  void check_open() const;
  /// Local. What the options need of this job and its machine.
  void check_usable(const Options& options) const;
  /// These are collective.
  void reread(const StepSetup& step);
  void start_or_end_backlog();
  void check_step(const PendingStep& step);
  CommitReport hand_over(PendingStep& step);
  /// Takes in the commits that have ended, and waits for more until only `most_left` are pending.
  void catch_up(std::size_t most_left = 0);
  void take_in(Outcome& outcome);
  void take_in_ended();

  std::string path_;
  std::string directory_;  ///< The working directory at opening, where relative paths start.
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<Communicator> communicator_;
  decltype(WriterSetup::on_commit) on_commit_;
  ThreadLevel thread_level_;
  Configuration configuration_;
  std::optional<Pipeline> pipeline_;  ///< Until close.
  std::optional<Backlog> backlog_;    ///< Under `async`.
  Header declared_;
  std::vector<StepEntry> steps_;
  std::int64_t latest_step_ = 0;
  /// About the configuration file. Each is given once, so they wait for a step that gives a report.
  std::vector<std::string> warnings_;
  /// Of commits that have ended, until the caller has them.
  std::vector<CommitReport> reports_;
  std::vector<std::pair<std::int64_t, Error>> failures_;
};

}  // namespace idx
