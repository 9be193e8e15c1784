#include "plan.hpp"

#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "command/program.hpp"
#include "idx/dry_run.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

using Json = nlohmann::ordered_json;

std::int64_t parse_count(const std::string& option, const std::string& text, std::int64_t most) {
  const std::int64_t count = command::parse_number(option, text);
  if (count < 1 || count > most) throw command::UsageError(option + " must be from 1 to " + std::to_string(most));
  return count;
}

DryRunSetup setup_of(const PlanArguments& arguments) {
  command::parse_settings(arguments.settings);  // A mistake there is one of usage.
  DryRunSetup setup{.size = command::parse_index3("--dims", arguments.dims),
                    .ranks = command::parse_index3("--ranks", arguments.ranks),
                    .options = configured_options(arguments.dataset, {}, arguments.config, arguments.settings)};
  // The planned fields have no names, and sizes are before compression.
  setup.options.field_codecs.clear();
  Field field;
  try {
    field.type = parse_scalar_type(arguments.dtype);
  } catch (const Error& error) {
    throw command::UsageError(std::string("--dtype: ") + error.what());
  }
  for (std::int64_t i = parse_count("--fields", arguments.fields, 1024); i > 0; --i) {
    field.name = std::to_string(i);
    setup.fields.push_back(field);
  }
  return setup;
}

Json json_of(const DryRun& plan, std::int64_t ranks, std::int64_t run_files) {
  const auto per_rank = [](const PerRank& figure) { return Json{{"mean", figure.mean}, {"most", figure.most}}; };
  Json levels = Json::array();
  for (const LevelPlan& level : plan.levels) {
    levels.push_back(
        {{"level", level.level}, {"files", level.files}, {"aggregators", level.aggregators}, {"spread", level.spread}});
  }
  return {{"ranks", ranks},
          {"template", plan.bits.text()},
          {"bits_per_block", plan.bits_per_block},
          {"blocks_per_file", plan.blocks_per_file},
          {"partitions", plan.partitions},
          {"files", plan.files},
          {"run_files", run_files},
          {"aggregators", plan.aggregators},
          {"sample_bytes", plan.sample_bytes},
          {"merge_bytes", plan.merge_bytes},
          {"known_patches", per_rank(plan.known_patches)},
          {"messages_sent", per_rank(plan.messages_sent)},
          {"messages_received", per_rank(plan.messages_received)},
          {"bytes_sent", per_rank(plan.bytes_sent)},
          {"memory_bytes", per_rank(plan.memory_bytes)},
          {"levels", levels}};
}

void print(const DryRun& plan, std::int64_t ranks, std::int64_t steps, std::int64_t run_files) {
  using command::bytes_text;
  using std::to_string;
  const auto rounded = [](double value) { return command::number_text(std::round(100 * value) / 100); };
  const auto count = [&](const std::string& name, const PerRank& figure) {
    return std::vector{name, rounded(figure.mean), to_string(figure.most)};
  };
  const auto size = [](const std::string& name, const PerRank& figure) {
    return std::vector{name, bytes_text(std::llround(figure.mean)), bytes_text(figure.most)};
  };
  std::vector<std::vector<std::string>> levels{{"finest level", "files", "aggregators", "spread"}};
  for (const LevelPlan& level : plan.levels) {
    levels.push_back(
        {to_string(level.level), to_string(level.files), to_string(level.aggregators), rounded(level.spread)});
  }
  std::cout << command::table_text(
                   {{"ranks", to_string(ranks)},
                    {"template", plan.bits.text()},
                    {"blocks", "2^" + to_string(plan.bits_per_block) + " samples, " + to_string(plan.blocks_per_file) +
                                   " to a file"},
                    {"partitions", to_string(plan.partitions)},
                    {"aggregators", to_string(plan.aggregators)},
                    {"step",
                     bytes_text(plan.sample_bytes) + " in " + command::count_text(plan.files, "file") + " of blocks"},
                    {"merge", bytes_text(plan.merge_bytes)},
                    {"run", command::count_text(run_files, "file") + " for " + command::count_text(steps, "step")}})
            << '\n'
            << command::table_text({{"each rank", "mean", "most"},
                                    count("patches known", plan.known_patches),
                                    count("messages sent", plan.messages_sent),
                                    count("messages received", plan.messages_received),
                                    size("bytes sent", plan.bytes_sent),
                                    size("peak memory", plan.memory_bytes)})
            << '\n'
            << command::table_text(levels);
}

}  // namespace

void run_plan(const PlanArguments& arguments) {
  // The header, its spare, the catalogue and the lock.
  constexpr std::int64_t dataset_files = 4;
  const DryRunSetup setup = setup_of(arguments);
  const std::int64_t steps = parse_count("--steps", arguments.steps, 1'000'000);
  const DryRun plan = dry_run(setup);
  const std::int64_t ranks = Box{{}, setup.ranks}.volume();
  const std::int64_t run_files = dataset_files + steps * plan.final_files;
  if (arguments.json) {
    std::cout << json_of(plan, ranks, run_files).dump(2) << '\n';
  } else {
    print(plan, ranks, steps, run_files);
  }
}

}  // namespace idx::cli
