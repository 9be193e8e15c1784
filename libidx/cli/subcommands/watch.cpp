#include "subcommands/watch.hpp"

#include <iostream>
#include <utility>

#include "command/output.hpp"
#include "subcommands/json.hpp"

namespace idx::command {
namespace {

/// Dropped steps come first, as they do when a simulation restarts.
std::vector<std::pair<std::string, StepEntry>> in_order(const StepChanges& changes) {
  std::vector<std::pair<std::string, StepEntry>> events;
  events.reserve(changes.dropped.size() + changes.replaced.size() + changes.committed.size());
  for (const std::int64_t number : changes.dropped) events.emplace_back("dropped", StepEntry{number});
  for (const StepEntry& step : changes.replaced) events.emplace_back("replaced", step);
  for (const StepEntry& step : changes.committed) events.emplace_back("committed", step);
  return events;
}

std::string change_text(const std::string& change, const StepEntry& step) {
  return change + " step " + std::to_string(step.number) + (step.time ? " at time " + number_text(*step.time) : "") +
         "\n";
}

}  // namespace

void run_watch(Source& source, const WatchArguments& arguments) {
  const auto watch = source.watch(arguments.from_start ? std::vector<StepEntry>{} : source.describe().steps);
  std::int64_t printed = 0;
  while (const std::optional<StepChanges> changes = watch->next()) {
    for (const auto& [change, step] : in_order(*changes)) {
      std::cout << (arguments.json ? change_json(change, step) : change_text(change, step)) << std::flush;
      if (++printed == arguments.limit || !std::cout) return;
    }
  }
}

}  // namespace idx::command
