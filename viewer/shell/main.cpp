#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include "command/arguments.hpp"
#include "command/heap.hpp"
#include "command/output.hpp"
#include "command/program.hpp"
#include "model/state/colour_map.hpp"
#include "model/state/state_file.hpp"
#include "shell/batch.hpp"
#include "shell/launch.hpp"

namespace idx::viewer {
namespace {

using command::UsageError;
using Text = const std::string&;

constexpr std::chrono::seconds patience_at_exit(1);

struct Arguments {
  SourceAddress address;
  Launch launch;
  Outputs outputs;
};

[[noreturn]] void refuse(Text option, Text form, Text text) {
  throw UsageError(option + " takes " + form + ", not '" + text + "'");
}

/// Finite numbers between commas. Empty if the text is anything else.
std::vector<double> reals_in(Text text) {
  std::vector<double> numbers;
  for (Text word : CLI::detail::split(text, ',')) {
    char* end = nullptr;
    numbers.push_back(std::strtod(word.c_str(), &end));
    if (word.empty() || *end != '\0' || !std::isfinite(numbers.back())) return {};
  }
  return numbers;
}

int small_number(Text option, Text text) {
  const std::int64_t number = command::parse_number(option, text);
  if (number < 0 || number > std::numeric_limits<int>::max()) refuse(option, "a whole number from 0", text);
  return static_cast<int>(number);
}

/// Declares the options of one heading of --help.
class Group {
 public:
  Group(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  CLI::Option* add(Text name, Text form, Text help, const std::function<void(Text)>& take) {
    return app_.add_option_function<std::string>(name, take, help)->type_name(form)->group(heading_);
  }

  CLI::Option* text(Text name, Text form, Text help, std::string& value) {
    return add(name, form, help, [=, &value](Text text) {
      // The parser would take the next option for a value that was left out.
      if (text.empty() || text.starts_with("--")) refuse(name, form, text);
      value = text;
    });
  }

  /// The words are in the order of the enumeration.
  template <class Choice>
  void choice(Text name, Text form, Text help, std::optional<Choice>& value) {
    add(name, form, help, [=, &value](Text text) {
      const std::vector<std::string> words = CLI::detail::split(form, '|');
      const auto word = std::ranges::find(words, text);
      if (word == words.end()) refuse(name, form, text);
      value = static_cast<Choice>(word - words.begin());
    });
  }

  CLI::Option* file(Text name, const std::vector<std::string>& extensions, Text help, std::string& path) {
    return add(name, "FILE" + CLI::detail::join(extensions, "|"), help, [=, &path](Text text) {
      if (std::ranges::none_of(extensions, [&](Text extension) { return text.ends_with(extension); })) {
        refuse(name, "a file name that ends in " + CLI::detail::join(extensions, " or "), text);
      }
      path = text;
    });
  }

  void budget(Text name, Text help, std::uint64_t least, std::optional<std::uint64_t>& bytes) {
    add(name, "SIZE", help, [=, &bytes](Text text) {
      bytes = command::parse_number(name, text);
      if (*bytes < least) throw UsageError(name + " must be at least " + command::bytes_text(least));
    })->transform(CLI::AsSizeValue(false).description(""));
  }

 private:
  CLI::App& app_;
  std::string heading_;
};

void define_source(CLI::App& app, SourceAddress& address) {
  app.add_option("DATASET", address.dataset, "DATA.idx, a saved STATE.json, or a dataset's name on the server")
      ->type_name("");
  Group group(app, "Server");
  group.text("--connect", "FILE", "Use the idx-server that wrote this connection file", address.connection_file);
  group.text("--ssh", "USER@HOST", "Reach it through this host, where FILE lies (default: the newest in ~/.idx)",
             address.ssh);
  group.text("--ssh-config", "FILE", "In place of your ssh configuration", address.ssh_config);
}

void take_slice(Text text, Wishes& wishes) {
  const std::size_t axis =
      text.size() > 2 && text[1] == '=' ? std::string_view("xyz").find(text[0]) : std::string::npos;
  if (axis == std::string::npos) refuse("--slice", "an axis and an index, such as z=20", text);
  wishes.slice = {static_cast<int>(axis), command::parse_number("--slice", text.substr(2))};
}

void take_range(Text text, Wishes& wishes) {
  if (text == "step" || text == "all" || text == "all_steps") {
    wishes.range = text == "step" ? RangeMode::step : RangeMode::all_steps;
    return;
  }
  const std::vector<double> ends = reals_in(text);
  if (ends.size() != 2 || ends[0] > ends[1]) refuse("--range", "step, all or MIN,MAX", text);
  wishes.fixed_range = {ends[0], ends[1]};
}

void take_point(Text text, Wishes& wishes) {
  const std::vector<std::string> words = CLI::detail::split(text, ',');
  if (words.size() != 3) refuse("--point", "three whole numbers X,Y,Z", text);
  Index3& point = wishes.point.emplace();
  for (int axis = 0; axis < 3; ++axis) point[axis] = command::parse_number("--point", words[axis]);
}

void take_line(Text text, Wishes& wishes) {
  const std::vector<double> n = reals_in(text);
  if (n.size() != 6) refuse("--line", "six numbers X0,Y0,Z0,X1,Y1,Z1", text);
  wishes.line = {{n[0], n[1], n[2]}, {n[3], n[4], n[5]}};
}

void define_picture(CLI::App& app, Launch& launch) {
  Wishes& wishes = launch.wishes;
  Group group(app, "Picture");
  group.text("--field", "F", "A field (default: the first), or an expression such as 'u*v'", wishes.field);
  group.add("--component", "C", "Of a vector field, from 0 (default: the magnitude)",
            [&](Text text) { wishes.component = small_number("--component", text); });
  CLI::Option* step = group.text("--step", "N", "A step's number, first or last (default: last)", wishes.step);
  app.add_flag("--follow", wishes.follow, "Show each step as the simulation commits it")
      ->group("Picture")
      ->excludes(step);
  group.choice("--mode", "slice|volume|linked", "One slice (default), the volume, or three slices with it",
               wishes.layout);
  group.add("--slice", "AXIS=INDEX", "Such as x=20 (default: the middle of z)",
            [&](Text text) { take_slice(text, wishes); });
  group.add("--colour-map,--color-map", "NAME", CLI::detail::join(colour_map_names(), ", "),
            [&](Text text) { wishes.colour_map = text; });
  group.choice("--scale", "linear|log|symmetric_log", "Of the colours (default: linear)", wishes.scale);
  group.add("--range", "step|all|MIN,MAX", "Of the colours: this step's (default), all steps', or fixed",
            [&](Text text) { take_range(text, wishes); });
  group.add("--exaggerate", "FX,FY,FZ", "Multiplies lengths (default: 1,1,1, unless that would show a sliver)",
            [&](Text text) { wishes.exaggeration = command::parse_vector3("--exaggerate", text); });
  group.add("--point", "X,Y,Z", "The sample whose history is plotted", [&](Text text) { take_point(text, wishes); });
  group.add("--line", "X0,Y0,Z0,X1,Y1,Z1", "The positions in the world to plot between",
            [&](Text text) { take_line(text, wishes); });
  group.choice("--transfer", "exact|display", "How a server sends bricks to the window (default: exact)",
               wishes.transfer);
  group.add("--size", "WxH", "Of the window, or of the figure (default: as saved, or 1024x768)", [&](Text text) {
    const auto [width, height] = command::parse_size("--size", text);
    launch.size = {width, height};
  });
}

void define_outputs(CLI::App& app, Outputs& outputs) {
  Group group(app, "Files, written with no window and no display");
  CLI::Option* figure = group.file("--screenshot", {".png", ".pdf"}, "The final picture, as a figure", outputs.figure);
  const auto take_steps = [&](Text text) {
    const command::StepRange all{.last = std::numeric_limits<std::int64_t>::max()};
    outputs.steps = text == "all" ? all : command::parse_step_range("--steps", text);
  };
  group.add("--steps", "all|A:B[:STRIDE]", "A figure for each of these steps, named like FILE.0040.png", take_steps)
      ->needs(figure);
  CLI::Option* region = group.file("--export", {".vti", ".vtr", ".npy"}, "The samples in view", outputs.region);
  const auto take_level = [&](Text text) { outputs.region_level = small_number("--level", text); };
  group.add("--level", "L", "Export only the samples up to this level", take_level)->needs(region);
  group.file("--line-csv", {".csv"}, "The values along the line", outputs.line_csv);
  group.file("--history-csv", {".csv"}, "The point's values in all steps", outputs.history_csv);
  group.file("--histogram-csv", {".csv"}, "The histogram of all samples of the step", outputs.histogram_csv);
  group.file("--save-state", {".json"}, "The state, which reopens to the same picture", outputs.state);
}

void define(CLI::App& app, Arguments& arguments) {
  Launch& launch = arguments.launch;
  define_source(app, arguments.address);
  define_picture(app, launch);
  define_outputs(app, arguments.outputs);
  Group group(app, "Budgets, such as 512MiB, in place of the settings");
  group.budget("--ram-budget", "For blocks, bricks and textures", Budgets::least_ram_bytes, launch.ram_bytes);
  group.budget("--gpu-budget", "For textures", Budgets::least_gpu_bytes, launch.gpu_bytes);
  group.budget("--disk-budget", "For the bricks that the window gets from a server", 0, launch.disk_bytes);
}

/// A server that the command line names replaces the saved one, as the next job's will have another file.
SourceAddress take_state_file(const SourceAddress& given, Arguments& arguments) {
  SavedState saved = load_state(given.dataset);
  SourceAddress address = saved.state.source;
  if (given.remote() && !address.remote()) {
    throw UsageError(given.dataset + " is the state of a local dataset; leave out --connect and --ssh");
  }
  if (given.remote()) address = {address.dataset, given.connection_file, given.ssh};
  address.ssh_config = given.ssh_config;
  if (arguments.outputs.any() && !arguments.launch.size) arguments.launch.size = saved.size;
  arguments.launch.wishes.saved = std::move(saved.state);
  return address;
}

void run(Workers& workers, Arguments& arguments) {
  const SourceAddress& given = arguments.address;
  const SourceAddress address = is_state_file(given.dataset) ? take_state_file(given, arguments) : given;
  if (address.ssh.empty() && !address.ssh_config.empty()) throw UsageError("--ssh-config needs --ssh");
  if (address != SourceAddress{}) arguments.launch.address = address;
  if (!arguments.outputs.any()) return run_window(workers, arguments.launch);
  if (!arguments.launch.address) {
    throw UsageError("writing a file needs a dataset; give DATA.idx, STATE.json, --connect FILE or --ssh USER@HOST");
  }
  write_outputs(workers, arguments.launch, arguments.outputs);
}

int viewer_main(int argc, char** argv) {
  command::share_one_heap();
  const command::Program program{
      .name = "idx-viewer",
      .summary = "Shows slices and volumes of an IDX dataset, from local files or from an idx-server.",
      .examples =
          "idx-viewer run.idx\n"
          "idx-viewer --connect connection.json run.idx --field v --mode volume --follow\n"
          "idx-viewer --ssh me@cluster\n"
          "idx-viewer run.idx --step 40 --size 1600x1200 --screenshot step40.png\n"
          "idx-viewer state.json --range all --steps all --screenshot film.png\n"
          "idx-viewer run.idx --slice y=100 --export plane.vti --point 20,100,30 --history-csv point.csv"};
  Arguments arguments;
  Workers workers;
  const int status = command::run_program(
      program, argc, argv, [&](CLI::App& app) { define(app, arguments); }, [&] { run(workers, arguments); });
  if (workers.finish(patience_at_exit)) return status;
  // A thread is stuck on a file system or a server. No file takes its name before it is whole, so nothing is lost.
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace
}  // namespace idx::viewer

int main(int argc, char** argv) { return idx::viewer::viewer_main(argc, argv); }
