#include "convert/convert.hpp"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "command/output.hpp"
#include "command/program.hpp"
#include "convert/grid_steps.hpp"
#include "convert/input.hpp"
#include "convert/names.hpp"
#include "convert/plot_steps.hpp"
#include "convert/time_units.hpp"
#include "convert/write_targets.hpp"
#include "idx/dataset.hpp"

namespace idx::cli {
namespace {

/// One thread reads for them all, and cannot keep more busy.
constexpr std::int64_t most_threads = 16;

/// A shell lists out10 before out2.
void put_in_natural_order(Job& job, Format format, std::vector<std::string>& warnings) {
  const bool has_no_names = format == Format::raw || format == Format::npy || format == Format::vtk;
  const bool names_go_by_place = has_no_names && job.fields.size() > 1 && job.fields.size() == job.inputs.size();
  if (job.keep_order || names_go_by_place || !is_series_from_shell(job.inputs)) return;
  if (std::ranges::is_sorted(job.inputs, naturally_less)) return;
  std::ranges::stable_sort(job.inputs, naturally_less);
  warnings.push_back("the inputs were taken in the order of their numbers, from " + job.inputs.front() + " to " +
                     job.inputs.back() + "; --keep-order takes them as they are given");
}

std::vector<Target> targets_for(Job job, std::vector<std::string>& warnings) {
  const Format format = format_of(job.inputs.front(), job);
  for (const std::string& path : job.inputs) {
    if ((format_of(path, job) == Format::plot) == (format == Format::plot)) continue;
    throw Error(ErrorCode::invalid_argument,
                "only one of " + job.inputs.front() + " and " + path + " is a plot file; convert them apart");
  }
  put_in_natural_order(job, format, warnings);
  std::vector<Target> targets = format == Format::plot ? plot_targets(job, warnings) : grid_targets(job);
  for (Target& target : targets) {
    target.setup.config = job.config;
    target.setup.overrides = job.settings;
    std::ranges::copy(target.warnings, std::back_inserter(warnings));
  }
  return targets;
}

/// Refuses what the dataset that is there already rules out, and adds warnings about what it will lose.
void check_existing(const Job& job, const Target& target, std::vector<std::string>& warnings) {
  Dataset dataset(target.path);
  const Description description = dataset.describe();
  const Geometry& geometry = description.geometry;
  if (job.origin.value_or(geometry.origin) != geometry.origin ||
      job.spacing.value_or(geometry.spacing) != geometry.spacing) {
    throw Error(ErrorCode::invalid_argument,
                target.path + " has another geometry; leave out --origin and --spacing, or write a new dataset");
  }
  if (target.has_own_geometry && target.setup.geometry != geometry) {
    throw Error(ErrorCode::invalid_argument,
                target.path + " has another geometry than the inputs; write a new dataset");
  }
  const bool is_input = std::ranges::any_of(
      job.inputs, [&](const std::string& input) { return std::filesystem::equivalent(input, target.path); });
  const auto refuse_loss = [&](const std::string& what) {
    throw Error(ErrorCode::invalid_argument,
                target.path + " is an input too, and would lose " + what + "; write a new dataset");
  };
  for (const TargetStep& step : target.steps) {
    if (!std::ranges::binary_search(description.steps, step.number, {}, &StepEntry::number)) continue;
    const std::string name = "step " + std::to_string(step.number);
    if (!job.overwrite) {
      throw Error(ErrorCode::already_exists,
                  target.path + " has " + name + " already; choose another --step, or replace it with --overwrite");
    }
    if (is_input && (job.first_step || job.inputs.size() > 1)) refuse_loss(name);
    for (const FieldSummary& held : dataset.describe_step(step.number, "").fields) {
      if (std::ranges::count(target.setup.fields, held.name, &Field::name) > 0) continue;
      if (is_input) refuse_loss("the field '" + held.name + "'");
      warnings.push_back(name + " was replaced as a whole, and no longer holds the field '" + held.name + "'");
    }
  }
}

/// New steps count their time as those do that stay in the dataset.
void adopt_time_units(Target& target) {
  const auto has_units = [](const TargetStep& step) { return step.setup.attributes.contains("time_units"); };
  if (std::ranges::none_of(target.steps, has_units)) return;
  Dataset dataset(target.path);
  for (const StepEntry& step : dataset.describe().steps) {
    if (std::ranges::count(target.steps, step.number, &TargetStep::number) > 0) continue;
    const StepSummary old = dataset.describe_step(step.number, "");
    if (old.state != StepState::online) continue;
    if (!old.attributes.contains("time_units")) return;
    for (TargetStep& added : target.steps) {
      convert_time(added.setup.time, added.setup.attributes, old.attributes.at("time_units"), "the input");
    }
    return;
  }
}

/// Each rank opens the inputs by itself. One that saw another step would wait for the others in vain.
void check_same_steps(const std::vector<Target>& targets, Communicator& communicator) {
  std::string text;
  for (const Target& target : targets) {
    text += '\n' + target.path;
    for (const TargetStep& step : target.steps) text += ' ' + std::to_string(step.number);
  }
  const auto bytes = std::as_bytes(std::span(text));
  Bytes first(bytes.begin(), bytes.end());
  communicator.broadcast(first, 0);
  if (communicator.minimum(std::ranges::equal(first, bytes) ? 1 : 0) == 1) return;
  throw Error(ErrorCode::stale, "the ranks see different steps in the inputs; try again, or choose some with --steps");
}

/// all_or_none, for work that may find the command line at fault.
void check_on_all_ranks(Communicator& communicator, const std::function<void()>& work) {
  bool is_usage = false;
  try {
    all_or_none(communicator, [&] {
      try {
        work();
      } catch (const command::UsageError& error) {
        is_usage = true;
        throw Error(ErrorCode::invalid_argument, error.what());
      }
    });
  } catch (const Error& error) {
    if (communicator.minimum(is_usage ? 1 : 0) == 1) throw command::UsageError(error.what());
    throw;
  }
}

}  // namespace

void run_convert(const ConvertArguments& arguments, const std::shared_ptr<Communicator>& communicator) {
  const Job job = job_for(arguments);
  std::vector<Target> targets;
  std::vector<std::string> warnings;
  // For compressing. All ranks may be on one node, and they need the same options.
  const std::int64_t cores = communicator->minimum(std::thread::hardware_concurrency());
  const auto threads = static_cast<int>(std::clamp<std::int64_t>(cores / communicator->size(), 1, most_threads));
  check_on_all_ranks(*communicator, [&] {
    targets = targets_for(job, warnings);
    for (Target& target : targets) {
      target.setup.options.threads = threads;
      if (!std::filesystem::exists(target.path)) continue;
      adopt_time_units(target);
      if (communicator->rank() == 0) check_existing(job, target, warnings);
    }
  });
  check_same_steps(targets, *communicator);
  std::ranges::move(write_targets(std::move(targets), job.output, communicator), std::back_inserter(warnings));
  if (communicator->rank() != 0) return;
  for (const std::string& warning : warnings) command::warn(warning);
}

}  // namespace idx::cli
