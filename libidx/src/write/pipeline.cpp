#include "write/pipeline.hpp"

#include <utility>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "core/stopwatch.hpp"
#include "storage/posix_storage.hpp"
#include "write/publish/merge.hpp"
#include "write/publish/new_header.hpp"
#include "write/step_report.hpp"

namespace idx {
namespace {

Header header_without_layout(const WriterSetup& setup, std::uint64_t id) {
  Header header;
  header.box = {{}, setup.size};
  header.geometry = setup.geometry;
  header.refinement_ratios = setup.refinement_ratios;
  header.extension = {.dataset_id = id};
  return header;
}

void check_fits(const Header& header, const WriterSetup& setup, const std::string& path) {
  if (header.box.hi != setup.size) {
    throw Error(ErrorCode::invalid_argument, path + " has the size " + to_string(header.box.hi) + " and not " +
                                                 to_string(setup.size) + "; write to another dataset");
  }
  if (!setup.refinement_ratios.empty() && setup.refinement_ratios != header.refinement_ratios) {
    throw Error(ErrorCode::invalid_argument,
                path + " was created with other refinement ratios, which cannot change; write to another dataset");
  }
}

}  // namespace

Pipeline::Pipeline(const std::string& path, const WriterSetup& setup, const Options& options,
                   Communicator& communicator)
    : path_(path), storage_(anchored(setup.storage)) {
  open(setup, options, communicator);
  for (const Field& field : setup.fields) declare_field(header_.fields, field, options);
  check_limits(header_);
}

void Pipeline::open(const WriterSetup& setup, const Options& options, Communicator& communicator) {
  const std::string existing = to_text(from_rank_zero(communicator, [&] {
    publisher_.emplace(*storage_, path_, setup.existing, options.sync);
    announcer_.emplace(path_);
    const bool appending = setup.existing == OnExisting::append && publisher_->header();
    return appending ? to_bytes(header_text(*publisher_->header())) : Bytes{};
  }));
  folder_name_ = to_text(from_rank_zero(communicator, [&] { return to_bytes(publisher_->folder_name()); }));
  absolute_folder_ = starting_at(working_directory(), Folder(path_, folder_name_).path());
  // Parallel file systems give their stripe size for files, and not for directories.
  stripe_bytes_ = static_cast<std::int64_t>(number_from_rank_zero(
      communicator, [&] { return usable_stripe(storage_->status(Folder(path_, folder_name_).lock()).block_bytes); }));
  if (existing.empty()) {
    header_ = header_without_layout(setup, number_from_rank_zero(communicator, random_id));
    return;
  }
  header_ = parse_header(existing);
  check_fits(header_, setup, path_);
  check_layout_options(header_, options);
}

void Pipeline::add_field(const Field& field, const Options& options) {
  Header grown = header_;
  declare_field(grown.fields, field, options);
  check_limits(grown);
  header_ = std::move(grown);
  // The plan holds copies of the header.
  exchange_.reset();
}

std::vector<StepEntry> Pipeline::steps(Communicator& communicator) const {
  // The steps of a dataset that is about to be replaced are not this writer's.
  const bool ours = publisher_ && publisher_->catalogue().dataset_id == header_.extension->dataset_id;
  Bytes steps = ours ? to_bytes(publisher_->catalogue().steps) : Bytes{};
  communicator.broadcast(steps, 0);
  return take_all<StepEntry>(steps);
}

/// Collective. Checks the patches and plans, unless the last step's plan serves.
void Pipeline::prepare(const PendingStep& step, Communicator& communicator) {
  const bool serves = exchange_ && exchanges_on_ == &communicator && plan_->serves(step);
  if (communicator.minimum(serves ? 1 : 0) == 1) return;
  exchange_.reset();
  plan_.reset();
  const auto stripe_size = static_cast<std::int64_t>(step.options.stripe_size);
  plan_ = plan_step(header_, step, stripe_size > 0 ? usable_stripe(stripe_size) : stripe_bytes_, folder_name_,
                    communicator);
  try {
    all_or_none(communicator, [&] { exchange_.emplace(plan_->block_header(), plan_->rounds, communicator); });
  } catch (...) {
    exchange_.reset();
    throw;
  }
  exchanges_on_ = &communicator;
}

void Pipeline::abandon(Commit& commit) {
  if (commit.files) commit.files->give_up(target_costs_);
  commit.files.reset();
  if (publisher_) publisher_->abandon(commit.output.generation);
}

std::unique_ptr<Commit> Pipeline::exchange(const PendingStep& step, Communicator& communicator,
                                           std::optional<WritingThread> thread) {
  CommitReport report = step.report;
  timed(report.seconds.plan, [&] { prepare(step, communicator); });
  const Generation generation = report.generation = number_from_rank_zero(communicator, [&] {
    publisher_->set_sync(step.options.sync);
    return publisher_->stage(step.number);
  });
  const Output output{storage_.get(), Folder(path_, folder_name_).generation_directory(step.number, generation),
                      generation, step.options.sync};
  auto commit = std::make_unique<Commit>();
  std::tie(commit->plan, commit->output, commit->start, commit->report) = std::tie(plan_, output, step.start, report);
  StepRecord& record = commit->record;
  record.partitioning = choose_partitioning(plan_->header, step.options, plan_->job);
  record.step = {step.number, step.setup.time, generation, record.partitioning.digits == 0};
  record.attributes = step.setup.attributes;
  try {
    commit->files.emplace(*plan_, commit->output, communicator, thread, record, commit->report)
        .exchange(step.memory, *exchange_, absolute_folder_, target_costs_);
  } catch (...) {
    abandon(*commit);
    throw;
  }
  // Only now, as faulty patches or values must not decide the layout and the codecs.
  header_ = plan_->header;
  if (thread && !step.options.targets.empty() && communicator.size() > 1 && !std::exchange(warned_of_limits_, true)) {
    commit->report.warnings.emplace_back(
        "with async=on below MPI_THREAD_MULTIPLE, writers_per_target and the opening of one file at a time do not "
        "hold across ranks; start MPI with MPI_THREAD_MULTIPLE, or set async=off");
  }
  return commit;
}

void Pipeline::merge(Commit& commit, Communicator& communicator) {
  const StepPlan& plan = *commit.plan;
  if (commit.record.step.merged || !plan.options.merge || plan.options.index == PartitionIndex::local) return;
  timed(commit.report.seconds.merge, [&] {
    const StepDirectory directory(*storage_, path_, plan.header, commit.record.step, StepDirectory::staged);
    const Budget budget = choose_budget(plan.block_header(), plan.options, plan.job);
    commit.record = merge_step(plan.header, directory, commit.output, budget.round_bytes, communicator);
  });
}

void Pipeline::announce(Commit& commit, Communicator& communicator) {
  CommitReport& report = commit.report;
  report.seconds.total = seconds_since(commit.start);
  // Only a commit that has returned already has said how long it took.
  if (report.seconds.blocked == 0) report.seconds.blocked = report.seconds.total;
  const StepFacts facts = complete_report(*commit.plan, commit.record, communicator, report);
  if (announcer_) announcer_->announce(commit.plan->options, facts, report);
  broadcast_warnings(report.warnings, communicator);
}

Outcome Pipeline::publish(Commit& commit, Communicator& communicator) {
  try {
    commit.files->finish(target_costs_);
    commit.files.reset();
    merge(commit, communicator);
    timed(commit.report.seconds.publish, [&] {
      all_or_none(communicator, [&] {
        if (!publisher_) return;
        publisher_->set_sync(commit.output.sync);
        publisher_->publish(commit.plan->header, commit.record.step);
      });
    });
  } catch (...) {
    abandon(commit);
    return {commit.report, current_error(), steps(communicator)};
  }
  announce(commit, communicator);
  return {commit.report, {}, steps(communicator)};
}

Outcome Pipeline::run(const PendingStep& step, Communicator& communicator) {
  std::unique_ptr<Commit> commit;
  try {
    commit = exchange(step, communicator);
  } catch (...) {
    return {step.report, current_error(), steps(communicator)};
  }
  return publish(*commit, communicator);
}

std::vector<std::int64_t> Pipeline::remove_steps(std::int64_t first, std::int64_t last, std::int64_t stride, bool sync,
                                                 Communicator& communicator) {
  return take_all<std::int64_t>(from_rank_zero(communicator, [&] {
    publisher_->set_sync(sync);
    return to_bytes(publisher_->remove(first, last, stride));
  }));
}

std::vector<std::string> Pipeline::close(Communicator& communicator) {
  exchange_.reset();
  plan_.reset();
  publisher_.reset();
  std::vector<std::string> warnings = announcer_ ? announcer_->finish() : std::vector<std::string>{};
  // Once this has come, the lock is free.
  broadcast_warnings(warnings, communicator);
  return warnings;
}

}  // namespace idx
