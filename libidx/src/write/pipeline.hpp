#pragma once

// A step's way from its patches to the catalogue. It is the same whichever thread takes it, and whether or not the
// writing is left to another one between `exchange` and `publish`.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/announcer.hpp"
#include "write/output/step_files.hpp"
#include "write/publish/publisher.hpp"

namespace idx {

/// A step between its exchange and its publishing.
struct Commit {
  std::shared_ptr<const StepPlan> plan;
  Output output;
  std::chrono::steady_clock::time_point start;
  CommitReport report;
  StepRecord record{};
  std::optional<StepFiles> files{};
};

/// How a step ended. It is the same on all ranks.
struct Outcome {
  CommitReport report{};
  std::optional<Error> failure{};
  std::vector<StepEntry> steps{};  ///< Those that the dataset had afterwards.
};

/// One thread at a time may use it. Whatever decides on a collective call is the same on all ranks, so all take the
/// same branches.
class Pipeline {
 public:
  /// Collective. Opens the dataset, and declares the setup's fields.
  Pipeline(const std::string& path, const WriterSetup& setup, const Options& options, Communicator& communicator);

  /// It has no file template until the first step's patches have decided the layout.
  const Header& header() const { return header_; }
  /// Local, but all ranks must add the same.
  void add_field(const Field& field, const Options& options);

  /// Collective. Plans, exchanges and, unless there is a `thread` for that, writes. It throws if the puts are at fault.
  std::unique_ptr<Commit> exchange(const PendingStep& step, Communicator& communicator,
                                   std::optional<WritingThread> thread = {});
  /// Collective, on the communicator of the exchange. Steps are published in the order of their exchanges.
  Outcome publish(Commit& commit, Communicator& communicator);
  /// Collective. Both at once.
  Outcome run(const PendingStep& step, Communicator& communicator);

  /// Collective, all three.
  std::vector<StepEntry> steps(Communicator& communicator) const;
  std::vector<std::int64_t> remove_steps(std::int64_t first, std::int64_t last, std::int64_t stride, bool sync,
                                         Communicator& communicator);
  /// Lets go of the dataset, and returns the warnings that no report has had.
  std::vector<std::string> close(Communicator& communicator);

 private:
  void open(const WriterSetup& setup, const Options& options, Communicator& communicator);
  void prepare(const PendingStep& step, Communicator& communicator);
  void merge(Commit& commit, Communicator& communicator);
  void announce(Commit& commit, Communicator& communicator);
  void abandon(Commit& commit);

  std::string path_;
  std::shared_ptr<Storage> storage_;
  std::optional<Publisher> publisher_;  ///< On rank 0, like the announcer.
  std::optional<Announcer> announcer_;
  std::string folder_name_;
  std::string absolute_folder_;
  std::int64_t stripe_bytes_ = page_bytes;
  Header header_;
  TargetCosts target_costs_;
  bool warned_of_limits_ = false;
  /// Of the latest step. They serve again while the patches, the options and the resolutions stay the same.
  std::shared_ptr<const StepPlan> plan_;
  std::optional<Exchange> exchange_;
  const Communicator* exchanges_on_ = nullptr;
};

}  // namespace idx
