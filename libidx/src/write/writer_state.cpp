#include "write/writer_state.hpp"

#include <algorithm>
#include <utility>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "core/stopwatch.hpp"
#include "format/limits.hpp"
#include "storage/posix_storage.hpp"
#include "write/publish/new_header.hpp"
#include "write/step_report.hpp"
#include "write/writer_setup.hpp"

namespace idx {
namespace {

std::string step_text(std::int64_t number) { return "step " + std::to_string(number); }

/// What a rank will hand over, if the ranks share all of the grid evenly. Nothing is known of AMR data.
std::size_t likely_step_bytes(const Header& header, int ranks) {
  double bytes = 0;
  for (const StoredField& stored : header.fields) bytes += static_cast<double>(stored.field.sample_bytes());
  bytes *= static_cast<double>(header.box.volume()) / ranks;
  return header.refinement_ratios.empty() && bytes < 0x1p62 ? static_cast<std::size_t>(bytes) : 0;
}

/// The program may be in another directory by the time that a step is written.
Options with_absolute_paths(Options options, const std::string& directory) {
  for (std::string& target : options.targets) target = starting_at(directory, target);
  options.log = starting_at(directory, options.log);
  if (options.after_commit.find('/') != std::string::npos)
    options.after_commit = starting_at(directory, options.after_commit);
  return options;
}

/// One line, with the code of the first.
Error joined(const std::vector<std::pair<std::int64_t, Error>>& failures, const std::string& remark) {
  constexpr std::size_t most_causes = 2;
  std::string text;
  for (std::size_t i = 0; i < failures.size(); ++i) {
    const auto& [step, error] = failures[i];
    if (i > 0) text += i == most_causes ? "; also not published: " : "; ";
    text += i < most_causes ? error.in(step_text(step)).what() : step_text(step);
  }
  return {failures.front().second.code(), text + remark};
}

}  // namespace

Writer::Impl::Impl(const std::string& path, const WriterSetup& setup, std::shared_ptr<Communicator> communicator)
    : path_(path),
      directory_(working_directory()),
      storage_(anchored(setup.storage)),
      communicator_(std::move(communicator)),
      on_commit_(setup.on_commit),
      thread_level_(static_cast<ThreadLevel>(communicator_->minimum(static_cast<int>(communicator_->thread_level())))),
      configuration_(path, setup, *communicator_) {
  check_setup(path, setup, options(), *communicator_);
  all_or_none(*communicator_, [&] { check_usable(options()); });
  declared_ = pipeline_.emplace(path, setup, options(), *communicator_).header();
  steps_ = pipeline_->steps(*communicator_);
  start_or_end_backlog();
}

void Writer::Impl::check_open() const {
  if (!pipeline_) throw Error(ErrorCode::invalid_argument, "the writer of " + path_ + " has been closed");
}

void Writer::Impl::check_usable(const Options& options) const {
  check_thread_level(options, thread_level_);
  check_targets(options, *storage_, *communicator_);
  if (options.async) Staging::check_limit(options.staging_limit);
}

void Writer::Impl::start_or_end_backlog() {
  backlog_.reset();
  if (!options().async) return;
  backlog_.emplace(*pipeline_, *communicator_, thread_level_, options().staging_limit,
                   likely_step_bytes(declared_, communicator_->size()));
}

void Writer::Impl::take_in(Outcome& outcome) {
  CommitReport& report = outcome.report;
  steps_ = std::move(outcome.steps);
  if (outcome.failure) {
    failures_.emplace_back(report.step, *outcome.failure);
    return;
  }
  latest_step_ = report.step;
  try {
    if (rank() == 0 && on_commit_) on_commit_(path_, report);
  } catch (...) {
    report.warnings.emplace_back(current_error().in(step_text(report.step) + ": the commit callback failed").what());
  }
  broadcast_warnings(report.warnings, *communicator_);
}

void Writer::Impl::catch_up(std::size_t most_left) {
  if (!backlog_) return;
  backlog_->collect(most_left);
  take_in_ended();
}

void Writer::Impl::take_in_ended() {
  for (Outcome& outcome : backlog_->take_ended()) {
    take_in(outcome);
    if (!outcome.failure) reports_.push_back(std::move(outcome.report));
  }
}

void Writer::Impl::add_field(const Field& field) {
  check_open();
  try {
    check_same_field(field, *communicator_);
    std::vector<StoredField> fields = declared_.fields;
    declare_field(fields, field, options());
    // Declaring a field again need not wait.
    if (backlog_ && std::ranges::equal(fields, declared_.fields, {}, &StoredField::field, &StoredField::field)) return;
  } catch (...) {
    catch_up();
    throw;
  }
  catch_up();
  pipeline_->add_field(field, options());
  declared_ = pipeline_->header();
}

void Writer::Impl::reread(const StepSetup& step) {
  const auto vet = [&](const Options& changed) {
    check_usable(changed);
    // The pending steps may yet fix the layout and the codecs.
    if (backlog_) backlog_->wait_for_thread();
    check_options_fit(pipeline_->header(), changed, step);
  };
  const std::pair before(options().async, options().staging_limit);
  configuration_.reread(*communicator_, vet, warnings_);
  if (before == std::pair(options().async, options().staging_limit)) return;
  catch_up();
  start_or_end_backlog();
}

void Writer::Impl::check_step(const PendingStep& step) {
  check_same_step(step.number, step.setup, options(), *communicator_);
  const auto pending = static_cast<std::int64_t>(backlog_ ? backlog_->size() : 0);
  // The answer depends on how the pending steps end.
  if (pending > 0 &&
      ((!step.setup.overwrite && backlog_->holds(step.number)) || std::ssize(steps_) + pending >= limits::steps)) {
    catch_up();
  }
  all_or_none(*communicator_, [&] {
    check_step_setup(step.number, step.setup, declared_, options());
    const bool exists = find_step(steps_, step.number) != nullptr;
    if (exists && !step.setup.overwrite) {
      throw Error(ErrorCode::already_exists,
                  path_ + " has " + step_text(step.number) + " already; choose another step, or ask to overwrite it");
    }
    if (!exists && std::ssize(steps_) >= limits::steps) {
      throw Error(ErrorCode::unsupported, path_ + " is at the limit of " + std::to_string(limits::steps) + " steps");
    }
    if (step.mistake) throw Error(*step.mistake);
  });
}

PendingStep Writer::Impl::begin_step(std::int64_t number, StepSetup setup) {
  check_open();
  PendingStep step{.number = number, .setup = std::move(setup), .report = {.step = number}};
  try {
    if (backlog_) catch_up(backlog_->size());
    reread(step.setup);
    check_step(step);
  } catch (...) {
    catch_up();
    throw;
  }
  return step;
}

CommitReport Writer::Impl::hand_over(PendingStep& step) {
  timed(step.report.seconds.plan, [&] { check_step(step); });
  if (backlog_) {
    // Each warning is given once, and these can be now.
    CommitReport report{.step = step.number, .warnings = std::exchange(step.report.warnings, {})};
    if (backlog_->add(step, declared_)) {
      take_in_ended();
      return report;
    }
    step.report.warnings = std::move(report.warnings);
    step.report.warnings.push_back("a rank's part of " + step_text(step.number) + " is more than staging_limit=" +
                                   options().get("staging_limit") + ", so the commit waited until it was written");
    timed(step.report.seconds.stage, [&] { catch_up(); });
  }
  Outcome outcome = pipeline_->run(step, *communicator_);
  take_in(outcome);
  return std::move(outcome.report);
}

CommitReport Writer::Impl::commit(PendingStep step) {
  check_open();
  step.start = std::chrono::steady_clock::now();
  step.options = with_absolute_paths(options(), directory_);
  step.report.warnings = warnings_;
  const std::int64_t number = step.number;
  CommitReport report;
  try {
    report = hand_over(step);
  } catch (...) {
    catch_up();
    failures_.emplace_back(number, current_error());
  }
  if (failures_.empty() || report.published) warnings_.clear();
  if (failures_.empty()) return report;
  catch_up();
  if (report.published) reports_.push_back(report);
  const std::string remark = failures_.back().first == number ? "" : "; " + step_text(number) + " itself is published";
  throw joined(std::exchange(failures_, {}), remark);
}

std::vector<std::int64_t> Writer::Impl::remove_steps(std::int64_t first, std::int64_t last, std::int64_t stride) {
  check_open();
  // A run that keeps only its latest checkpoint must not lose the last good one.
  catch_up();
  if (!failures_.empty()) throw joined(std::exchange(failures_, {}), "; no step was removed");
  check_same(*communicator_, "the steps to remove", to_bytes(std::array{first, last, stride}));
  if (steps_.empty()) return {};
  std::vector<std::int64_t> removed;
  try {
    removed = pipeline_->remove_steps(first, last, stride, options().sync, *communicator_);
  } catch (...) {
    steps_ = pipeline_->steps(*communicator_);
    throw;
  }
  steps_ = pipeline_->steps(*communicator_);
  return removed;
}

std::vector<CommitReport> Writer::Impl::wait() {
  catch_up();
  if (!failures_.empty()) throw joined(std::exchange(failures_, {}), "");
  return std::exchange(reports_, {});
}

std::vector<CommitReport> Writer::Impl::close() {
  if (!pipeline_) return {};
  catch_up();
  backlog_.reset();
  std::vector<std::string> warnings = pipeline_->close(*communicator_);
  pipeline_.reset();
  warnings.insert(warnings.begin(), warnings_.begin(), warnings_.end());
  if (!warnings.empty() && reports_.empty()) reports_.push_back({.step = latest_step_});
  for (std::string& warning : warnings) reports_.back().warnings.push_back(std::move(warning));
  return wait();
}

}  // namespace idx
