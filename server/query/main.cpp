#include <CLI/CLI.hpp>
#include <iostream>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "command/source_commands.hpp"
#include "idx/client.hpp"
#include "query/view.hpp"

namespace {

namespace command = idx::command;

void add_list_command(CLI::App& app, const std::string& connection_file) {
  CLI::App& list = *app.add_subcommand("list", "Print the names of the server's datasets");
  command::set_examples(list, "idx-query server.json list");
  list.callback([&connection_file] {
    for (const std::string& name : idx::Client(connection_file).list()) std::cout << command::printable(name) << "\n";
  });
}

void add_view_command(CLI::App& app, const command::SourceArgument& source) {
  const auto arguments = std::make_shared<idx::query::ViewArguments>();
  const auto set_size = [arguments](const std::string& text) { arguments->size = command::parse_size("--size", text); };
  CLI::App& view = *app.add_subcommand("view", "Stream a view as the viewer would, and print what it took");
  view.add_option(source.name, arguments->dataset, source.help)->required();
  view.add_option("--field", arguments->field, "The field [the first]")->type_name("F");
  view.add_option("--step", arguments->step, "A number, first or last [last]")->type_name("N");
  view.add_option("--mode", arguments->mode, "The middle z slice, or the volume [volume]")
      ->check(CLI::IsMember({"slice", "volume"}));
  view.add_option_function<std::string>("--size", set_size, "The viewport in pixels [1024x768]")->type_name("WxH");
  view.add_option("--zoom", arguments->zoom, "1 shows the whole dataset [1]")->type_name("Z");
  view.add_flag("--json", arguments->json, "Print JSON");
  command::set_examples(view,
                        "idx-query server.json view run.idx --field u --mode slice\n"
                        "idx-query server.json view run.idx --field u --size 1920x1080 --zoom 8 --json");
  view.callback([arguments, open = source.open] {
    if (!(arguments->zoom > 0)) throw command::UsageError("--zoom must be above 0");
    idx::query::run_view(*open(arguments->dataset), *arguments);
  });
}

void define(CLI::App& app, std::string& connection_file) {
  app.add_option("CONNECTION_FILE", connection_file, "The file that idx-server wrote")->required();
  app.require_subcommand(0, 1);
  // CLI11 would answer "idx-query list" with "A subcommand is required".
  app.callback([&app] {
    if (app.get_subcommands().empty()) throw command::UsageError("give a connection file, and then a subcommand");
  });
  const command::SourceArgument source{
      .name = "NAME",
      .help = "A header's path below the server's root",
      .example_program = "idx-query server.json",
      .open = [&connection_file](const std::string& name) { return idx::Client(connection_file).open(name); }};
  add_list_command(app, connection_file);
  command::add_info_command(app, source);
  command::add_read_command(app, source);
  command::add_find_command(app, source);
  add_view_command(app, source);
}

}  // namespace

int main(int argc, char** argv) {
  const command::Program program{.name = "idx-query",
                                 .summary = "Asks an idx-server about its datasets.",
                                 .examples =
                                     "idx-query server.json list\n"
                                     "idx-query server.json read run.idx --field u --step last --out u.npy"};
  std::string connection_file;
  return command::run_program(program, argc, argv, [&](CLI::App& app) { define(app, connection_file); });
}
