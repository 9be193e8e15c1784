#include "subcommands/source_commands.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "command/arguments.hpp"
#include "export/export.hpp"
#include "subcommands/find.hpp"
#include "subcommands/histogram.hpp"
#include "subcommands/info.hpp"
#include "subcommands/probe.hpp"
#include "subcommands/read.hpp"
#include "subcommands/watch.hpp"

namespace idx::command {
namespace {

constexpr const char* field_help =
    "A field, or an expression such as u*v, velocity[0] or mag(velocity). Needed if there are several";

/// Opens the dataset. If no field was named, it takes the only one.
std::shared_ptr<Source> open_for(const decltype(SourceArgument::open)& open, const std::string& dataset,
                                 std::string& field) {
  constexpr std::size_t most_named = 8;
  std::shared_ptr<Source> source = open(dataset);
  if (!field.empty()) return source;
  const std::vector<Field> fields = source->describe().fields;
  if (fields.size() != 1) {
    std::string names;
    for (std::size_t i = 0; i < std::min(fields.size(), most_named); ++i)
      names += (i > 0 ? ", '" : ": '") + fields[i].name + "'";
    throw UsageError("the dataset has " + std::to_string(fields.size()) + " fields" + names +
                     (fields.size() > most_named ? ", ..." : "") + "; choose one with --field");
  }
  field = fields.front().name;
  return source;
}

std::string examples(const SourceArgument& source, const std::string& command, const std::vector<std::string>& tails) {
  std::string text;
  for (const std::string& tail : tails) {
    text.append(source.example_program).append(" ").append(command).append(" run.idx ").append(tail).append("\n");
  }
  return text;
}

/// An option whose text `take` interprets.
CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& form, const std::string& help,
                        const std::function<void(const std::string&)>& take) {
  return command.add_option_function<std::string>(name, take, help)->type_name(form);
}

/// An option that takes one of the words in `choices`.
template <class Choice>
void add_choice(CLI::App& command, const std::string& name, Choice& target,
                const std::map<std::string, Choice>& choices, const std::string& help) {
  add_parsed(command, name, "WORD", help, [&target, choices](const std::string& word) {
    target = choices.at(word);
  })->check(CLI::IsMember(choices));
}

void add_component(CLI::App& command, int& component) {
  command.add_option("--component", component, "Of a vector, from 0; the default is its magnitude")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
      ->type_name("C");
}

void add_region_options(CLI::App& command, ReadArguments& arguments) {
  add_parsed(command, "--box", "X0,Y0,Z0,X1,Y1,Z1", "The samples with X0 <= x < X1, and so on; the default is all",
             [&](const std::string& text) { arguments.box = parse_box("--box", text); });
  auto* level = command.add_option("--level", arguments.level, "The samples of levels 0 to L")->type_name("L");
  add_parsed(command, "--stride", "SX,SY,SZ", "The samples whose coordinates are multiples of these",
             [&](const std::string& text) { arguments.stride = parse_index3("--stride", text); })
      ->excludes(level);
}

void add_questions(CLI::App& command, FindRequest& request) {
  auto* questions = command.add_option_group("Question");
  questions->set_help_flag();
  const auto add_flag = [&](const std::string& name, FindKind kind, const std::string& help) {
    questions->add_flag_callback(name, [&request, kind] { request.kind = kind; }, help);
  };
  const auto add_threshold = [&](const std::string& name, FindKind kind, const std::string& help) {
    const auto take = [&request, name, kind](double threshold) {
      if (std::isnan(threshold)) throw UsageError(name + " takes a number; find NaNs with --nan");
      request.kind = kind;
      request.threshold = threshold;
    };
    questions->add_option_function<double>(name, take, help)->type_name("V");
  };
  add_flag("--max", FindKind::max, "The largest value of each step, the largest of all first");
  add_flag("--min", FindKind::min, "The smallest value of each step, the smallest of all first");
  add_flag("--nan", FindKind::nan, "The NaNs, by step, then z, y and x");
  add_threshold("--above", FindKind::above, "The values greater than V, in that same order");
  add_threshold("--below", FindKind::below, "The values less than V, in that same order");
  questions->require_option(1);
}

}  // namespace

void add_info_command(CLI::App& app, const SourceArgument& source) {
  const auto arguments = std::make_shared<InfoArguments>();
  CLI::App& command = *app.add_subcommand("info", "Describe a dataset");
  command.add_option(source.name, arguments->dataset, source.help)->required()->type_name("");
  command.add_option("--step", arguments->step, "Whose ranges to show; the default is the last online step")
      ->type_name("N|first|last");
  command.add_flag("--all-steps", arguments->all_steps, "Check and list every step, however many there are");
  command.add_flag("--json", arguments->json, "Print JSON");
  set_examples(command, examples(source, "info", {"--step first", "--all-steps --json"}));
  command.callback([arguments, open = source.open] { run_info(*open(arguments->dataset), *arguments); });
}

void add_read_command(CLI::App& app, const SourceArgument& source, const std::vector<ExportFormat>& formats) {
  const auto arguments = std::make_shared<ReadArguments>();
  CLI::App& command = *app.add_subcommand("read", "Copy a field, or a part of it, into a file of another format");
  command.add_option(source.name, arguments->dataset, source.help)->required()->type_name("");
  command.add_option("--field", arguments->field, field_help)->type_name("F");
  command.add_option("--step", arguments->step, "Needed if there are several")->type_name("N|first|last");
  add_region_options(command, *arguments);
  add_choice(command, "--missing", arguments->missing,
             {{"fill", OnMissing::fill}, {"coarser", OnMissing::coarser}, {"error", OnMissing::error}},
             "For never-written samples. The default is error, coarser for AMR, and fill for other writers' datasets");
  add_choice(command, "--damaged", arguments->damaged, {{"error", OnDamage::error}, {"fill", OnDamage::fill}},
             "For damaged samples. The default is error");
  command.add_option("--rate", arguments->rate, "For zfp:rate data: decode only this many bits of each value")
      ->check(CLI::Validator(CLI::PositiveNumber).description(""))
      ->type_name("R");
  command.add_option("--memory-limit", arguments->memory_limit, "The most to hold at once; the default is 64MiB")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("BYTES");
  command.add_option("--out", arguments->out, "A " + extensions_text(formats) + " file")->required()->type_name("FILE");
  set_examples(command,
               examples(source, "read",
                        {"--field u --step last --out u.npy", "--field u --step 40 --level 18 --out overview.vti",
                         "--field u --step 40 --box 0,0,64,512,512,65 --out plane.raw"}),
               "A .raw file is little-endian, with x fastest and components interleaved.\n"
               "A .npy array is indexed [z, y, x] or [z, y, x, component].\n"
               "The other formats also hold the positions, the units and the time.\n"
               "For VTK, a stretched grid needs .vtr, and a rotated one .vti.");
  command.callback([arguments, formats, open = source.open] {
    run_read(*open_for(open, arguments->dataset, arguments->field), *arguments, formats);
  });
}

void add_find_command(CLI::App& app, const SourceArgument& source) {
  const auto arguments = std::make_shared<FindArguments>();
  FindRequest& request = arguments->request;
  CLI::App& command = *app.add_subcommand("find", "Locate extremes, NaNs, or values past a threshold");
  command.add_option(source.name, arguments->dataset, source.help)->required()->type_name("");
  command.add_option("--field", request.field, field_help)->type_name("F");
  add_questions(command, request);
  command.add_option("--step", arguments->step, "The default is all steps")->type_name("N|first|last");
  add_component(command, request.component);
  command.add_option("--limit", request.limit, "The most matches of --nan, --above and --below; the default is 1000")
      ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->type_name("N");
  command.add_flag("--json", arguments->json, "Print a JSON list of objects with step, position and value");
  set_examples(command, examples(source, "find",
                                 {"--field u --max", "--field u --nan --limit 1",
                                  "--field velocity --component 2 --above 340 --step last --json"}));
  command.callback([arguments, open = source.open] {
    run_find(*open_for(open, arguments->dataset, arguments->request.field), *arguments);
  });
}

void add_probe_command(CLI::App& app, const SourceArgument& source) {
  const auto arguments = std::make_shared<ProbeArguments>();
  CLI::App& command = *app.add_subcommand("probe", "Print the values at points or along a line, through the steps");
  command.add_option(source.name, arguments->dataset, source.help)->required()->type_name("");
  command.add_option("--field", arguments->field, field_help)->type_name("F");
  CLI::App& places = *command.add_option_group("Place");
  places.set_help_flag();
  places.require_option(1);
  const auto take_points = [arguments](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) arguments->points.push_back(parse_position("--at", text));
  };
  places.add_option_function<std::vector<std::string>>("--at", take_points, "A sample; give it once for each")
      ->type_name("X,Y,Z")
      ->allow_extra_args(false);
  add_parsed(places, "--line", "X0,Y0,Z0,X1,Y1,Z1", "The samples nearest to the line between these two",
             [arguments](const std::string& text) { arguments->line = parse_box("--line", text); });
  command.add_option("--step", arguments->step, "The default is all steps")->type_name("N|first|last");
  command.add_flag("--json", arguments->json,
                   "Print a JSON list of objects with step, time, position, value and state");
  set_examples(command, examples(source, "probe",
                                 {"--field u --at 10,20,30", "--field 'u*v' --line 0,0,5,63,63,5 --step last"}));
  command.callback([arguments, open = source.open] {
    run_probe(*open_for(open, arguments->dataset, arguments->field), *arguments);
  });
}

void add_histogram_command(CLI::App& app, const SourceArgument& source) {
  const auto arguments = std::make_shared<HistogramArguments>();
  HistogramRequest& request = arguments->request;
  CLI::App& command = *app.add_subcommand("histogram", "Count a field's values");
  command.add_option(source.name, arguments->dataset, source.help)->required()->type_name("");
  command.add_option("--field", request.field, field_help)->type_name("F");
  command.add_option("--step", arguments->step, "Needed if there are several")->type_name("N|first|last");
  add_component(command, request.component);
  command.add_option("--bins", request.bins, "The default is 32")->type_name("N");
  add_parsed(command, "--range", "MIN,MAX", "What the bins span; the default is the step's range",
             [&](const std::string& text) { request.range = parse_range("--range", text); });
  command.add_flag("--log", request.logarithmic, "Bins of equal ratio");
  add_parsed(command, "--box", "X0,Y0,Z0,X1,Y1,Z1", "The samples with X0 <= x < X1, and so on; the default is all",
             [&](const std::string& text) { request.box = parse_box("--box", text); });
  command.add_option("--samples", request.most_samples, "Count only the finest level with at most this many")
      ->type_name("N");
  command.add_flag("--json", arguments->json, "Print JSON");
  set_examples(command,
               examples(source, "histogram", {"--field u --step last", "--field v --step 40 --log --samples 1000000"}));
  command.callback([arguments, open = source.open] {
    run_histogram(*open_for(open, arguments->dataset, arguments->request.field), *arguments);
  });
}

void add_watch_command(CLI::App& app, const SourceArgument& source) {
  const auto arguments = std::make_shared<WatchArguments>();
  CLI::App& command = *app.add_subcommand("watch", "Print a line whenever a step is committed, replaced or dropped");
  command.add_option(source.name, arguments->dataset, source.help)->required()->type_name("");
  command.add_flag("--from-start", arguments->from_start, "Begin with the steps that are there already");
  command.add_option("--limit", arguments->limit, "End after this many lines")
      ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->type_name("N");
  command.add_flag("--json", arguments->json, "Print JSON objects with change, step and time");
  set_examples(command, examples(source, "watch", {"--limit 1", "--from-start --json"}));
  command.callback([arguments, open = source.open] { run_watch(*open(arguments->dataset), *arguments); });
}

}  // namespace idx::command
