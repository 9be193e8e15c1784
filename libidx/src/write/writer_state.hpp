#pragma once

// What stands behind the public Writer and Step.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "idx/error.hpp"
#include "idx/writer.hpp"
#include "write/chunk_plan.hpp"
#include "write/exchange.hpp"
#include "write/publisher.hpp"

namespace idx {

/// What this rank has put into a step so far.
struct PendingStep {
  std::int64_t number = 0;
  StepSetup setup;
  std::vector<Patch> patches{};
  std::vector<PatchMemory> memory{};  ///< One for each patch.
  std::int64_t put_bytes = 0;
  std::vector<std::shared_ptr<const void>> owned{};
  std::optional<Error> mistake{};  ///< The first one in a put.
};

struct Step::Impl {
  Writer::Impl* writer = nullptr;
  PendingStep step;
};

/// Whatever decides on a collective call is the same on all ranks, so all take the same branches.
class Writer::Impl {
 public:
  Impl(const std::string& path, const WriterSetup& setup, std::shared_ptr<Communicator> communicator);

  const Header& header() const { return header_; }
  const std::vector<StepEntry>& steps() const { return steps_; }
  const Options& options() const { return options_; }
  int rank() const { return communicator_->rank(); }

  void add_field(const Field& field);
  void check_step(std::int64_t number, const StepSetup& setup);
  CommitReport commit(const PendingStep& step);
  std::vector<std::int64_t> remove_steps(std::int64_t first, std::int64_t last, std::int64_t stride);

 private:
  void open(const WriterSetup& setup);
  void choose_layout_once(const std::vector<Patch>& own);
  bool plan_serves(const PendingStep& step, const Bytes& resolutions) const;
  void describe_job(const PendingStep& step);
  void plan(std::map<std::int64_t, PartitionInput> inputs);
  void prepare(const PendingStep& step);
  void write_and_publish(const PendingStep& step, CommitReport& report);
  void complete(CommitReport& report);
  /// Collective. Runs `change`, and afterwards, also if it throws, tells all ranks which steps there are.
  void change_steps(const std::function<void()>& change);

  std::string path_;
  Options options_;
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<Communicator> communicator_;
  std::optional<Publisher> publisher_;  ///< On rank 0.
  std::string folder_name_;
  Header header_;  ///< It has no file template until the first step's patches have decided the layout.
  std::vector<StepEntry> steps_;
  /// Of the latest step. They serve again while the patches and the resolutions stay the same.
  std::vector<Patch> own_patches_;
  Bytes resolutions_;
  Job job_;
  ChunkPlan chunks_;  ///< Only under zfp:rate.
  Plan plan_;
  std::optional<Exchange> exchange_;
};

}  // namespace idx
