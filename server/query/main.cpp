#include <CLI/CLI.hpp>
#include <chrono>
#include <iostream>
#include <thread>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "idx/client.hpp"
#include "query/stats.hpp"
#include "query/view.hpp"
#include "subcommands/source_commands.hpp"

namespace {

namespace command = idx::command;

using Connect = std::function<idx::Client()>;

void add_list_command(CLI::App& app, const Connect& connect) {
  CLI::App& list = *app.add_subcommand("list", "Print the names of the server's datasets");
  command::set_examples(list, "idx-query server.json list");
  list.callback([connect] {
    for (const std::string& name : connect().list()) std::cout << command::printable(name) << "\n";
  });
}

void add_stats_command(CLI::App& app, const Connect& connect) {
  CLI::App& stats = *app.add_subcommand("stats", "Print each rank's work and cache hits");
  const CLI::Option* json = stats.add_flag("--json")->description("Print JSON");
  command::set_examples(stats, "idx-query server.json stats");
  stats.callback([connect, json] {
    const std::string text = connect().stats();
    std::cout << (*json ? text + "\n" : idx::query::stats_text(text));
  });
}

void add_view_command(CLI::App& app, const command::SourceArgument& source) {
  const auto arguments = std::make_shared<idx::query::ViewArguments>();
  const auto set_size = [arguments](const std::string& text) { arguments->size = command::parse_size("--size", text); };
  CLI::App& view = *app.add_subcommand("view", "Stream a view as the viewer would, and print what it took");
  view.add_option(source.name, arguments->dataset, source.help)->required();
  view.add_option("--field", arguments->field, "A field or an expression [the first field]")->type_name("F");
  view.add_option("--step", arguments->step, "A number, first or last [last]")->type_name("N");
  view.add_option("--mode", arguments->mode, "The middle z slice, or the volume [volume]")
      ->check(CLI::IsMember({"slice", "volume"}));
  view.add_option_function<std::string>("--size", set_size, "The viewport in pixels [1024x768]")->type_name("WxH");
  view.add_option("--zoom", arguments->zoom, "1 shows the whole dataset [1]")->type_name("Z");
  view.add_option("--tolerance", arguments->tolerance, "How far values may change, to save bytes [0]")->type_name("X");
  view.add_flag("--json", arguments->json, "Print JSON");
  command::set_examples(view,
                        "idx-query server.json view run.idx --field u --mode slice\n"
                        "idx-query server.json view run.idx --field u --size 1920x1080 --zoom 8 --json");
  view.callback([arguments, open = source.open] {
    if (!(arguments->zoom > 0)) throw command::UsageError("--zoom must be above 0");
    if (!(arguments->tolerance >= 0)) throw command::UsageError("--tolerance must be 0 or more");
    idx::query::run_view(*open(arguments->dataset), *arguments);
  });
}

/// Tells of a loss only once it is mended. If it is not, the error does.
auto report_recoveries() {
  return [was_lost = false](const idx::ConnectionStatus& status) mutable {
    if (status.state == idx::ConnectionState::lost) was_lost = true;
    if (status.state == idx::ConnectionState::connected && was_lost) {
      command::warn("the connection was lost for a while; now " + status.text);
    }
  };
}

/// A server writes its connection file once it is ready, which for a batch job may be much later than its submission.
/// Until then, the file may be that of a server that was killed.
void wait_for_server(idx::Client& client, std::chrono::milliseconds patience) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (std::chrono::milliseconds pause = 50ms;; pause = std::min(2 * pause, 2000ms)) {
    try {
      client.stats();
      return;
    } catch (const idx::Error& error) {
      const bool absent = error.code() == idx::ErrorCode::not_found || error.code() == idx::ErrorCode::unavailable;
      if (!absent || std::chrono::steady_clock::now() >= deadline) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

Connect add_connection_options(CLI::App& app) {
  const auto options = std::make_shared<idx::ClientOptions>();
  options->on_status = report_recoveries();
  options->stream_patience = options->call_patience;
  const auto set_wait = [options](int seconds) {
    options->stream_patience = options->call_patience = std::chrono::seconds(seconds);
  };
  app.add_option("CONNECTION_FILE", options->connection_file, "The file that idx-server wrote [the newest in ~/.idx]");
  CLI::Option* ssh =
      app.add_option("--ssh", options->ssh.destination, "Read that file on this login node, and connect through it");
  ssh->type_name("USER@HOST");
  app.add_option("--ssh-config", options->ssh.config_file, "A configuration for ssh, in place of your own")
      ->type_name("FILE")
      ->needs(ssh);
  const CLI::Option* wait =
      app.add_option_function<int>("--wait", set_wait, "For a server that is lost [10], or has not started yet [0]")
          ->type_name("SECONDS")
          ->check(CLI::NonNegativeNumber.description(""));
  return [options, wait] {
    idx::Client client(*options);
    if (*wait) wait_for_server(client, options->call_patience);
    return client;
  };
}

void define(CLI::App& app) {
  const Connect connect = add_connection_options(app);
  app.require_subcommand(0, 1);
  app.fallthrough();
  // CLI11 would not say that it took a misspelt subcommand for the connection file.
  app.callback([&app] {
    if (app.get_subcommands().empty()) throw command::UsageError("give a subcommand, such as list");
  });
  const command::SourceArgument source{.name = "NAME",
                                       .help = "A header's path below the server's root",
                                       .example_program = "idx-query server.json",
                                       .open = [connect](const std::string& name) { return connect().open(name); }};
  add_list_command(app, connect);
  command::add_info_command(app, source);
  command::add_read_command(app, source, command::export_formats());
  command::add_find_command(app, source);
  command::add_probe_command(app, source);
  command::add_histogram_command(app, source);
  command::add_watch_command(app, source);
  add_view_command(app, source);
  add_stats_command(app, connect);
}

}  // namespace

int main(int argc, char** argv) {
  const command::Program program{.name = "idx-query",
                                 .summary = "Asks an idx-server about its datasets.",
                                 .examples =
                                     "idx-query server.json list\n"
                                     "idx-query server.json read run.idx --field u --step last --out u.npy\n"
                                     "idx-query --ssh me@login.example.org info run.idx"};
  return command::run_program(program, argc, argv, define);
}
