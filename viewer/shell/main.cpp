#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "command/arguments.hpp"
#include "command/program.hpp"
#include "scene/scene.hpp"
#include "shell/launch.hpp"

namespace idx::viewer {
namespace {

constexpr Viewport usual_screenshot{1024, 768};
constexpr std::chrono::seconds patience_at_exit(1);

struct Arguments {
  SourceAddress address;
  Wishes wishes;
  std::string mode = "slice";
  std::optional<std::string> size;
  std::optional<std::string> screenshot;
};

void define(CLI::App& app, Arguments& arguments) {
  app.add_option("DATASET", arguments.address.dataset,
                 "A header such as DATA.idx, or with --connect its name on the server")
      ->type_name("");
  app.add_option("--connect", arguments.address.connection_file, "Use the idx-server that wrote this connection file")
      ->type_name("FILE");
  app.add_option("--field", arguments.wishes.field, "The field to show (default: the first)")->type_name("F");
  app.add_option("--step", arguments.wishes.step, "A step's number, first or last (default: last)")->type_name("N");
  app.add_option("--mode", arguments.mode, "The middle z slice (default), or the volume")
      ->type_name("slice|volume")
      ->check(CLI::IsMember({"slice", "volume"}).description(""));
  app.add_option("--size", arguments.size, "Of the window, or of the screenshot (default: 1024x768)")->type_name("WxH");
  app.add_option("--screenshot", arguments.screenshot, "Write the final picture and exit; needs no display")
      ->type_name("FILE.png");
}

void run(Workers& workers, Arguments arguments) {
  arguments.wishes.mode = arguments.mode == "volume" ? Mode::volume : Mode::slice;
  std::optional<Viewport> size;
  if (arguments.size) {
    const auto [width, height] = command::parse_size("--size", *arguments.size);
    size = Viewport{width, height};
  }
  std::optional<SourceAddress> address;
  if (arguments.address != SourceAddress{}) address = arguments.address;
  silence_vtk();
  if (!arguments.screenshot) return run_window(workers, address, arguments.wishes, size);
  if (!address) throw command::UsageError("--screenshot needs a dataset; give DATA.idx or --connect FILE");
  if (!arguments.screenshot->ends_with(".png")) {
    throw command::UsageError("--screenshot writes PNG; give a file name that ends in .png");
  }
  write_screenshot(workers, *address, arguments.wishes, size.value_or(usual_screenshot), *arguments.screenshot);
}

int viewer_main(int argc, char** argv) {
  const command::Program program{
      .name = "idx-viewer",
      .summary = "Shows a slice or the volume of an IDX dataset, from local files or from an idx-server.",
      .examples =
          "idx-viewer run.idx\n"
          "idx-viewer --connect connection.json run.idx --field v --mode volume\n"
          "idx-viewer run.idx --step 40 --size 1600x1200 --screenshot step40.png"};
  Arguments arguments;
  Workers workers;
  const int status = command::run_program(
      program, argc, argv, [&](CLI::App& app) { define(app, arguments); }, [&] { run(workers, arguments); });
  if (workers.finish(patience_at_exit)) return status;
  // A thread is stuck on a file system or a server. It only reads, so nothing is lost by leaving without it.
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace
}  // namespace idx::viewer

int main(int argc, char** argv) { return idx::viewer::viewer_main(argc, argv); }
