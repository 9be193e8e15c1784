#pragma once

// What every program's main does: parse, work, and turn a failure into one line and an exit status.

#include <functional>
#include <stdexcept>
#include <string>

namespace CLI {
class App;
}

namespace idx::command {

/// A mistake in the command line. It gives exit status 2, where any other exception gives 1.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Program {
  std::string name;
  std::string summary;
  std::string examples{};  ///< Command lines for the end of --help, one a line.
  bool silent = false;     ///< Prints no help and no error. For every rank but the first.
};

/// Calls `define` to declare the options, parses the command line, which runs the subcommands' callbacks, and then
/// calls `work`. Returns the exit status, and prints a failure as "PROGRAM: message" on standard error.
int run_program(const Program& program, int argc, const char* const* argv, const std::function<void(CLI::App&)>& define,
                const std::function<void()>& work = {});

/// Ends the --help of a subcommand with `notes`, as they are, and the command lines in `examples`.
void set_examples(CLI::App& command, const std::string& examples, const std::string& notes = {});

/// Whether mpiexec or srun started this process. Otherwise MPI_Init costs most of a second and gains nothing.
bool launched_by_mpi();

}  // namespace idx::command
