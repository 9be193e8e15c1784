#include <mpi.h>
#include <openssl/crypto.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "command/heap.hpp"
#include "command/program.hpp"
#include "host/machine.hpp"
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

void define_access(CLI::App& app, Settings& settings) {
  idx::server::Endpoint& endpoint = settings.endpoint;
  const auto listen = [&endpoint](const std::string& text) {
    try {
      endpoint.address = idx::wire::Address::parse(text);
    } catch (const idx::Error& error) {
      throw idx::command::UsageError(error.in("--listen").what());
    }
  };
  app.add_option("ROOT", settings.root, "The directory whose datasets are served")->required();
  app.add_option("--allow-root", settings.further_roots, "A further directory into which links and headers may lead")
      ->type_name("DIRECTORY")
      ->allow_extra_args(false);
  app.add_option_function<std::string>("--listen", listen,
                                       "Any address but loopback means TLS. Port 0 picks a free one [127.0.0.1:0]")
      ->type_name("HOST:PORT");
  app.add_option("--connection-file", settings.connection_file,
                 "Where the address and the token go [~/.idx/server.json, or server-JOBID.json]")
      ->type_name("FILE");
  app.add_flag("--tls", endpoint.force_tls, "Use TLS on loopback too");
  CLI::Option* certificate = app.add_option("--certificate", endpoint.certificate_file,
                                            "The site's certificate and its issuers [self-signed]");
  CLI::Option* key = app.add_option("--key", endpoint.key_file, "The certificate's private key");
  certificate->type_name("FILE")->needs(key);
  key->type_name("FILE")->needs(certificate);
}

void define_limits(CLI::App& app, Settings& settings) {
  const auto add = [&](const std::string& name, auto& value, const std::string& help, int most) {
    app.add_option(name, value, help)->check(CLI::Range(1, most).description(""))->type_name("N");
  };
  add("--threads", settings.threads, "Threads of each worker [its CPUs, up to 8]", 1024);
  add("--cache-mib", settings.cache_mib, "Each worker's cache of decoded blocks [1024]", 1 << 24);
  add("--queue-mib", settings.queue_mib, "Results that may wait for their clients [256]", 1 << 24);
  add("--max-clients", settings.limits.clients, "Connections with open calls [64]", 1 << 16);
  add("--max-calls", settings.limits.calls, "Open calls of all clients [256]", 1 << 16);
  const auto idle = [&settings](double seconds) {
    if (!(seconds >= 0)) throw idx::command::UsageError("--idle-timeout: give seconds, or 0 for never");
    settings.idle_seconds = seconds;
  };
  app.add_option_function<double>("--idle-timeout", idle, "End when nobody has asked anything for so long [never]")
      ->type_name("SECONDS");
}

/// Without a PMI that fits the MPI library, each of srun's tasks would be a whole server, with the same file.
void check_launch(const idx::Communicator& world) {
  const char* task = std::getenv("SLURM_PROCID");
  const bool is_joined = world.size() > 1 || std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
  if (is_joined || task == nullptr || std::string_view(task) == "0") return;
  throw idx::Error(idx::ErrorCode::unsupported,
                   "srun started several tasks, but MPI did not join them; try srun --mpi=pmix, or mpiexec");
}

/// MPI may grant less than it was asked for. Under MPI_THREAD_SINGLE, a process may start no thread at all.
void check_threads(const idx::Communicator& world) {
  if (world.thread_level() != idx::ThreadLevel::single) return;
  throw idx::Error(idx::ErrorCode::unsupported,
                   "this MPI library allows no threads; use one with MPI_THREAD_FUNNELED, or start without a launcher");
}

int run(int argc, char** argv, idx::Communicator& world) {
  const idx::command::Program program{
      .name = "idx-server",
      .summary = "Serves the IDX datasets below a directory to idx-viewer and idx-query.",
      .examples =
          "idx-server results\n"
          "mpiexec -n 8 idx-server results --connection-file server.json\n"
          "srun idx-server results --listen 0.0.0.0:0 --idle-timeout 1800",
      .silent = world.rank() != 0};
  Settings settings;
  const auto define = [&](CLI::App& app) {
    define_access(app, settings);
    define_limits(app, settings);
  };
  return idx::command::run_program(program, argc, argv, define, [&] {
    check_launch(world);
    check_threads(world);
    idx::server::serve(settings, world, [] { return stop_requested.load(); });
  });
}

}  // namespace

int main(int argc, char** argv) {
  // OpenSSL would otherwise clean up at the exit, under gRPC's threads, which may still be using it.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  idx::command::share_one_heap();
  idx::server::keep_freed_memory();
  stop_on_signals();
  if (!idx::command::launched_by_mpi()) return run(argc, argv, *idx::single_process());
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = run(argc, argv, *idx::mpi_communicator(MPI_COMM_WORLD));
  MPI_Finalize();
  return status;
}
