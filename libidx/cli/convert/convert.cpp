#include "convert/convert.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "command/output.hpp"
#include "convert/array_steps.hpp"
#include "convert/plot_steps.hpp"
#include "idx/dataset.hpp"

namespace idx::cli {
namespace {

std::vector<Target> targets_for(const Job& job) {
  std::vector<Target> targets = job.of_plot_files ? plot_targets(job) : std::vector{array_target(job)};
  for (Target& target : targets) {
    target.setup.existing = OnExisting::append;
    target.setup.options = job.options;
    if (job.origin) target.setup.geometry.origin = *job.origin;
    if (job.spacing) target.setup.geometry.spacing = *job.spacing;
    for (TargetStep& step : target.steps) step.setup.overwrite = job.overwrite;
  }
  return targets;
}

/// Refuses what the dataset that is there already rules out, and returns warnings about what it will lose.
std::vector<std::string> check_existing(const Job& job, const Target& target) {
  Dataset dataset(target.path);
  const Description description = dataset.describe();
  const Geometry& geometry = description.geometry;
  if (job.origin.value_or(geometry.origin) != geometry.origin ||
      job.spacing.value_or(geometry.spacing) != geometry.spacing) {
    throw Error(ErrorCode::invalid_argument,
                target.path + " has another geometry; leave out --origin and --spacing, or write a new dataset");
  }
  if (job.of_plot_files && target.setup.geometry != geometry) {
    throw Error(ErrorCode::invalid_argument,
                target.path + " has another geometry than the inputs; write a new dataset");
  }
  std::vector<std::string> warnings;
  for (const TargetStep& step : target.steps) {
    if (!std::ranges::binary_search(description.steps, step.number, {}, &StepEntry::number)) continue;
    const std::string name = "step " + std::to_string(step.number);
    if (!job.overwrite) {
      throw Error(ErrorCode::already_exists,
                  target.path + " has " + name + " already; choose another --step, or replace it with --overwrite");
    }
    for (const FieldSummary& held : dataset.describe_step(step.number, "").fields) {
      if (std::ranges::count(target.setup.fields, held.name, &Field::name) > 0) continue;
      warnings.push_back(name + " was replaced as a whole, and no longer holds the field '" + held.name + "'");
    }
  }
  return warnings;
}

std::string report_text(const CommitReport& report) {
  std::string text = command::bytes_text(report.stored_bytes) + " in " + command::count_text(report.files, "file");
  if (report.storage_efficiency < 1) text += ", storage efficiency " + command::percent_text(report.storage_efficiency);
  for (const auto& [field, error] : report.largest_errors) {
    text += ", largest error in " + command::printable(field) + " " + command::number_text(error);
  }
  return text;
}

void write(const Target& target, bool is_one_of_several, const std::shared_ptr<Communicator>& communicator) {
  Writer writer(target.path, target.setup, communicator);
  for (const TargetStep& wanted : target.steps) {
    Step step = writer.begin_step(wanted.number, wanted.setup);
    Share share{step, communicator->rank(), communicator->size()};
    all_or_none(*communicator, [&] { wanted.put(share); });
    const CommitReport report = step.commit();
    if (share.rank != 0) continue;
    std::cout << "wrote step " << wanted.number << (is_one_of_several ? " of " + target.path : "") << ": "
              << report_text(report) << '\n'
              << std::flush;
  }
}

}  // namespace

void run_convert(const ConvertArguments& arguments, const std::shared_ptr<Communicator>& communicator) {
  const Job job = job_for(arguments);
  std::vector<Target> targets;
  std::vector<std::string> warnings;
  all_or_none(*communicator, [&] {
    targets = targets_for(job);
    if (communicator->rank() != 0) return;
    for (const Target& target : targets) {
      if (!target.warning.empty()) warnings.push_back(target.warning);
      if (std::filesystem::exists(target.path))
        std::ranges::move(check_existing(job, target), std::back_inserter(warnings));
    }
  });
  for (const Target& target : targets) write(target, target.path != job.output, communicator);
  for (const std::string& warning : warnings) command::warn(warning);
}

}  // namespace idx::cli
