#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <thread>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "command/program.hpp"
#include "convert/convert.hpp"
#include "idx/dataset.hpp"
#include "idx/writer.hpp"
#include "plan.hpp"
#include "ranks.hpp"
#include "subcommands/source_commands.hpp"
#include "verify.hpp"

namespace idx::cli {
namespace {

constexpr const char* header_help = "The dataset's header";
constexpr const char* config_help = "Options of the writer, which --set outranks. IDX_CONFIG takes its place";

std::shared_ptr<Source> open_dataset(const std::string& path) {
  const int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return std::make_shared<Dataset>(path, DatasetOptions{.threads = cores});
}

void add_convert_options(CLI::App& convert, ConvertArguments& arguments) {
  std::string group = "What to write";
  const auto add = [&](const std::string& name, const std::string& form, auto& target, const std::string& help) {
    return convert.add_option(name, target, help)->type_name(form)->allow_extra_args(false)->group(group);
  };
  const auto flag = [&](const std::string& name, bool& target, const std::string& help) {
    convert.add_flag(name, target, help)->group(group);
  };
  convert.add_option("FILES", arguments.files, "INPUT... OUTPUT.idx")->required()->type_name("");
  add("--field", "F", arguments.fields, "A variable, by default all; where the input has no names, the name to give");
  add("--steps", "A:B[:STRIDE]", arguments.steps, "Take only these of the inputs' steps, up to and including B");
  add("--step", "N", arguments.step, "The number of the first new step; by default 0, or the input's own");
  flag("--overwrite", arguments.overwrite, "Allow replacing a step, with all its fields");
  flag("--separate-levels", arguments.separate_levels, "Give each refinement level of a plot file a dataset");
  add("--set", "KEY=VALUE", arguments.settings, "An option of the writer");
  add("--config", "FILE.toml", arguments.config, config_help);
  group = "What the input means";
  add("--dims", "NX,NY,NZ", arguments.dims, "The size of raw input");
  add("--dtype", "T", arguments.dtype,
      "The type of raw input: int8 to uint64, float32, float64, or such as float32[3]");
  flag("--big-endian", arguments.big_endian, "For raw input");
  add("--axes", "LETTERS", arguments.axes,
      "What each dimension is, the slowest first: x, y, z, t (time) or c (component)");
  add("--spacing", "DX,DY,DZ", arguments.spacing, "The distance between samples; by default the input's, or 1,1,1");
  add("--origin", "X,Y,Z", arguments.origin, "Where the grid starts; by default the input's, or 0,0,0");
  add("--units", "U", arguments.units, "Once for each --field");
  add("--time", "T", arguments.times, "Physical time, one value for each step")->delimiter(',');
  add("--fill", "V", arguments.fills, "A stored number that marks a missing value, and becomes NaN");
  flag("--as-stored", arguments.as_stored, "Ignore the input's scale, offset, fill values and valid range");
  flag("--keep-order", arguments.keep_order, "Never sort the inputs or the steps, or turn a falling axis round");
  group = "For IDX input";
  add("--box", "X0,Y0,Z0,X1,Y1,Z1", arguments.box, "Take only this box");
  CLI::Option* level = add("--level", "L", arguments.level, "Take only the levels up to L");
  add("--stride", "SX,SY,SZ", arguments.stride, "Take only the multiples of these")->excludes(level);
  add("--missing", "HOW", arguments.missing, "For never-written samples, as in idx read")
      ->check(CLI::IsMember({"fill", "coarser", "error"}));
  add("--damaged", "HOW", arguments.damaged, "For damaged samples; the default is error")
      ->check(CLI::IsMember({"error", "fill"}));
}

void add_convert_command(CLI::App& app, const std::shared_ptr<Communicator>& communicator) {
  const auto arguments = std::make_shared<ConvertArguments>();
  CLI::App& convert =
      *app.add_subcommand("convert", "Write files of other formats, or part of a dataset, as a dataset");
  add_convert_options(convert, *arguments);
  command::set_examples(
      convert,
      "idx convert ocean*.nc run.idx\n"
      "idx convert fields.h5 run.idx --field velocity --axes zyxc\n"
      "idx convert u.npy v.npy run.idx --field u --field v --step 10 --time 0.25\n"
      "idx convert run.idx small.idx --steps 0:100:10 --stride 2,2,2 --set codec=zip\n"
      "mpiexec -n 8 idx convert out*.raw run.idx --dims 512,512,256 --dtype float32",
      "It reads NetCDF, HDF5 and openPMD, .vti, .vtr, NRRD, MetaImage, .npy, AMReX and Chombo plot\n"
      "files, and IDX. With --dims and --dtype, any other file is raw: little-endian, with x fastest\n"
      "and components interleaved. A .npy array is indexed [y, x], [z, y, x] or [z, y, x, component].\n"
      "A time dimension, or a list of files, becomes steps. Raw and .npy files with a --field for\n"
      "each are the fields of one step. A dataset that exists gains the steps, and any new field.\n\n" +
          command::settings_help());
  convert.callback([arguments, communicator] { run_convert(*arguments, communicator); });
}

void print_steps(const std::string& done, const std::vector<std::int64_t>& steps) {
  std::cout << done << " " << command::count_text(steps.size(), "step")
            << (steps.empty() ? "" : " (" + command::steps_text(steps) + ")") << '\n';
}

void run_remove(const std::string& path, const std::string& steps) {
  const auto [first, last, stride] = command::parse_step_range("--steps", steps);
  print_steps("removed", remove_steps(path, first, last, stride));
}

void add_remove_command(CLI::App& app) {
  CLI::App& remove = *app.add_subcommand("remove", "Delete steps of a dataset");
  const auto* path = remove.add_option("DATA.idx")->description(header_help)->required();
  const auto* steps = remove.add_option("--steps")
                          ->description("From A up to and including B, or a single number. Absent steps are skipped")
                          ->type_name("A:B[:STRIDE]")
                          ->required();
  command::set_examples(remove, "idx remove run.idx --steps 40\nidx remove run.idx --steps 1:999:2");
  remove.callback([path, steps] { run_remove(path->as<std::string>(), steps->as<std::string>()); });
}

void add_merge_command(CLI::App& app, const std::shared_ptr<Communicator>& communicator) {
  CLI::App& merge = *app.add_subcommand("merge", "Merge partitioned steps, so that other readers see them");
  const auto* path = merge.add_option("DATA.idx")->description(header_help)->required();
  command::set_examples(merge, "idx merge run.idx\nmpiexec -n 16 idx merge run.idx",
                        "It is safe to interrupt and to repeat. Readers may go on meanwhile, but no writer.");
  merge.callback([path, communicator] {
    const std::vector<std::int64_t> merged = merge_steps(path->as<std::string>(), *communicator);
    if (communicator->rank() == 0) print_steps("merged", merged);
  });
}

void add_plan_command(CLI::App& app) {
  const auto arguments = std::make_shared<PlanArguments>();
  CLI::App& plan = *app.add_subcommand("plan", "Show how a job would write, without running it");
  plan.add_option("--dims", arguments->dims, "The size of the grid")->type_name("NX,NY,NZ")->required();
  plan.add_option("--ranks", arguments->ranks, "The ranks along each axis, numbered x fastest")
      ->type_name("RX,RY,RZ")
      ->required();
  plan.add_option("--fields", arguments->fields, "How many fields a step has; the default is 1")->type_name("N");
  plan.add_option("--dtype", arguments->dtype, "Their type; the default is float32")->type_name("T");
  plan.add_option("--steps", arguments->steps, "How many steps the run has; the default is 1")->type_name("N");
  plan.add_option("--set", arguments->settings, "An option of the writer")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  plan.add_option("--config", arguments->config, config_help)->type_name("FILE.toml");
  plan.add_option("--dataset", arguments->dataset, "The dataset whose sections of that file apply")
      ->type_name("DATA.idx");
  plan.add_flag("--json", arguments->json, "Print JSON");
  command::set_examples(plan,
                        "idx plan --dims 512,512,512 --ranks 8,8,8 --set aggregators=32\n"
                        "idx plan --dims 1024,1024,1024 --ranks 32,32,32 --fields 16 --dtype float64 --steps 500",
                        "A level's spread is the share of equal ranges of ranks that hold one of its aggregators,\n"
                        "with as many ranges as aggregators. 1 is even.\n\n" +
                            command::settings_help());
  plan.callback([arguments] { run_plan(*arguments); });
}

void add_verify_command(CLI::App& app, const std::shared_ptr<Communicator>& communicator) {
  CLI::App& verify = *app.add_subcommand("verify", "Check every stored byte, and list the damage");
  const auto* path = verify.add_option("DATA.idx")->description(header_help)->required();
  command::set_examples(verify, "idx verify run.idx\nmpiexec -n 16 idx verify run.idx > damage.txt",
                        "The exit status is 1 if there is damage. An offline step gives only a warning.");
  verify.callback([path, communicator] { run_verify(path->as<std::string>(), *communicator); });
}

/// Ranks that were given different work would wait for each other for ever, or mix their inputs.
void check_same_arguments(const std::vector<std::string>& arguments, Communicator& communicator) {
  std::string line;
  for (const std::string& argument : arguments) line += argument + '\0';
  const auto hash = static_cast<std::int64_t>(std::hash<std::string>()(line) / 2);
  const std::int64_t least = communicator.minimum(hash);
  if (least != -communicator.minimum(-hash)) {
    throw command::UsageError("the ranks share one job, so all need the same arguments");
  }
}

int run(int argc, const char* const* argv) {
  const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  // These never start MPI, so that the tasks of a job can each run their own.
  constexpr std::array serial{"info", "read", "find", "probe", "histogram", "watch", "remove", "plan"};
  const Ranks ranks(arguments.empty() || std::ranges::count(serial, arguments.front()) == 0);
  const std::shared_ptr<Communicator>& communicator = ranks.communicator();

  const command::Program program{.name = "idx",
                                 .summary = "Convert, inspect and extract IDX datasets",
                                 .examples =
                                     "idx convert density.npy run.idx --field density\n"
                                     "idx info run.idx\n"
                                     "idx read run.idx --field density --stride 4,4,4 --out overview.npy",
                                 .silent = communicator->rank() != 0};
  const int status = command::run_program(program, argc, argv, [&](CLI::App& app) {
    check_same_arguments(arguments, *communicator);
    const command::SourceArgument source{"DATA.idx", header_help, "idx", open_dataset};
    app.require_subcommand(1);
    command::add_info_command(app, source);
    command::add_read_command(app, source, command::export_formats());
    add_convert_command(app, communicator);
    add_remove_command(app);
    add_merge_command(app, communicator);
    add_verify_command(app, communicator);
    command::add_find_command(app, source);
    command::add_probe_command(app, source);
    command::add_histogram_command(app, source);
    command::add_watch_command(app, source);
    add_plan_command(app);
  });
  // This also holds the others back until the first rank has printed: a launcher ends all when one fails.
  std::cout.flush();
  return static_cast<int>(-communicator->minimum(-status));
}

}  // namespace
}  // namespace idx::cli

int main(int argc, char** argv) { return idx::cli::run(argc, argv); }
