// A simulation that writes its output with libidx. All that yours needs is in `simulate`.

#include <mpi.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "command/program.hpp"
#include "gray_scott.hpp"
#include "idx/mpi.hpp"
#include "idx/writer.hpp"
#include "subdomain.hpp"

namespace {

struct Run {
  std::string output;
  idx::Index3 size{128, 128, 128};
  int steps = 7;
  int iterations = 150;
  double pause = 0;
  bool overwrite = false;
  std::string config;
  std::vector<std::string> settings;
};

void tell(const idx::CommitReport& report) {
  std::cerr << "step " << report.step << ": wrote " << idx::command::bytes_text(report.stored_bytes) << "\n";
}

void warn(const idx::CommitReport& report) {
  for (const std::string& warning : report.warnings) std::cerr << "idx-demo-sim: warning: " << warning << "\n";
}

void simulate(const Run& run) {
  const auto ranks = idx::mpi_communicator(MPI_COMM_WORLD);
  const demo::Subdomain subdomain(MPI_COMM_WORLD, run.size);
  std::optional<demo::GrayScott> solver;
  idx::all_or_none(*ranks, [&] { solver.emplace(subdomain); });  // If one rank runs out of memory, all stop.

  constexpr double dx = demo::GrayScott::cell_size;
  idx::Writer writer(run.output,
                     {.size = run.size,
                      .fields = {{"u", idx::ScalarType::float32}, {"v", idx::ScalarType::float32}},
                      .geometry = {.origin = {0, 0, 0}, .spacing = {dx, dx, dx}, .centring = idx::Centring::cell},
                      .existing = run.overwrite ? idx::OnExisting::replace : idx::OnExisting::error,
                      .config = run.config,
                      .overrides = run.settings,
                      .on_commit = [](const std::string& /*path*/, const idx::CommitReport& report) { tell(report); }},
                     ranks);

  for (int number = 0; number < run.steps; ++number) {
    if (number > 0) {
      std::this_thread::sleep_for(std::chrono::duration<double>(run.pause));
      solver->advance(run.iterations);
    }

    // The arrays go in as they are, ghost cells and all. libidx borrows them until the commit returns.
    idx::Step step = writer.begin_step(number, {.time = solver->time()});
    step.put("u", subdomain.box(), solver->u(), idx::with_ghosts(1));
    step.put("v", subdomain.box(), solver->v(), idx::with_ghosts(1));
    const idx::CommitReport report = step.commit();
    if (ranks->rank() == 0) warn(report);
  }

  // With async=on, the last steps are still being written, and this is where their errors show.
  for (const idx::CommitReport& report : writer.close()) {
    if (ranks->rank() == 0) warn(report);
  }
}

idx::Index3 parse_dims(const std::string& text) {
  // The sides then fit MPI's int, and a rank's number of cells 63 bits.
  constexpr std::int64_t longest_side = 1 << 20;
  const idx::Index3 size = idx::command::parse_index3("--dims", text);
  if (std::ranges::max(size) <= longest_side) return size;
  throw idx::command::UsageError("--dims takes at most " + std::to_string(longest_side) + " cells on each axis");
}

void define_options(CLI::App& app, Run& run) {
  const CLI::Validator positive = CLI::Range(1, std::numeric_limits<int>::max()).description("");
  app.add_option("OUTPUT.idx", run.output, "The dataset to write")->type_name("")->required();
  app.add_option_function<std::string>(
         "--dims", [&](const std::string& text) { run.size = parse_dims(text); }, "The size of the grid")
      ->type_name("NX,NY,NZ")
      ->default_str(idx::to_string(run.size));
  app.add_option("--steps", run.steps, "How many steps to write; step 0 is the initial state")
      ->type_name("N")
      ->check(positive)
      ->capture_default_str();
  app.add_option("--iterations", run.iterations, "The solver's iterations from one step to the next")
      ->type_name("N")
      ->check(positive)
      ->capture_default_str();
  app.add_option("--pause", run.pause, "How long to wait between steps, for watching them live")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 86400.0).description(""))
      ->capture_default_str();
  app.add_flag("--overwrite", run.overwrite, "Replace the dataset if it exists");
  app.add_option("--config", run.config, "A file of options, which is read again between steps")->type_name("FILE");
  app.add_option_function<std::vector<std::string>>(
         "--set",
         [&](const auto& settings) {
           idx::command::parse_settings(settings);  // A wrong one is wrong usage.
           run.settings = settings;
         },
         "An option of the writer")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  idx::command::set_examples(
      app,
      "mpiexec -n 4 idx-demo-sim knot.idx\n"
      "mpiexec -n 8 idx-demo-sim large.idx --dims 512,512,256 --steps 2 --set codec=lz4 --set async=on",
      idx::command::settings_help());
}

}  // namespace

int main(int argc, char** argv) {
  // Only async=on needs threads. Below MULTIPLE, it leaves less to them.
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Run run;
  const int status = idx::command::run_program(
      {.name = "idx-demo-sim",
       .summary = "Solves the Gray-Scott reaction-diffusion equations in 3D, and writes the fields u and v.",
       .silent = rank != 0},
      argc, argv, [&](CLI::App& app) { define_options(app, run); }, [&] { simulate(run); });
  MPI_Finalize();
  return status;
}
