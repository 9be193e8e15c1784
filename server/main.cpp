#include <mpi.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>

#include "command/program.hpp"
#include "idx/error.hpp"
#include "idx/mpi.hpp"
#include "server.hpp"

namespace {

using idx::server::Settings;

std::atomic<bool> stop_requested = false;

void stop_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup ignores SIGHUP on purpose.
    if (std::signal(signal, [](int) { stop_requested = true; }) == SIG_IGN && signal == SIGHUP) {
      std::signal(signal, SIG_IGN);
    }
  }
  // A closed log must not keep the connection file from being removed.
  std::signal(SIGPIPE, SIG_IGN);
}

void define(CLI::App& app, Settings& settings) {
  const auto listen = [&settings](const std::string& text) {
    try {
      settings.address = idx::wire::Address::parse(text);
    } catch (const idx::Error& error) {
      throw idx::command::UsageError(error.in("--listen").what());
    }
  };
  app.add_option("ROOT", settings.root, "The directory whose datasets are served")->required();
  app.add_option_function<std::string>("--listen", listen, "A loopback address. Port 0 picks a free one [127.0.0.1:0]")
      ->type_name("HOST:PORT");
  app.add_option("--connection-file", settings.connection_file,
                 "Where the address and the token go [~/.idx/server.json]")
      ->type_name("FILE");
  app.add_option("--threads", settings.threads, "Threads of each worker rank [1, or up to 8 for a lone server]")
      ->check(CLI::Range(1, 1024));
  app.add_option("--cache-mib", settings.cache_mib, "Each rank's cache of decoded blocks [1024]")
      ->check(CLI::Range(1, 1 << 24));
}

int run(int argc, char** argv, idx::Communicator& world) {
  const idx::command::Program program{
      .name = "idx-server",
      .summary = "Serves the IDX datasets below a directory to idx-viewer and idx-query.",
      .examples =
          "idx-server results\n"
          "mpiexec -n 8 idx-server results --connection-file server.json",
      .silent = world.rank() != 0};
  Settings settings;
  return idx::command::run_program(
      program, argc, argv, [&](CLI::App& app) { define(app, settings); },
      [&] { idx::server::serve(settings, world, [] { return stop_requested.load(); }); });
}

}  // namespace

int main(int argc, char** argv) {
  stop_on_signals();
  if (!idx::command::launched_by_mpi()) return run(argc, argv, *idx::single_process());
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = run(argc, argv, *idx::mpi_communicator(MPI_COMM_WORLD));
  MPI_Finalize();
  return status;
}
