#include "command/program.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "command/output.hpp"
#include "idx/error.hpp"
#include "idx/version.hpp"

namespace idx::command {
namespace {

/// CLI11 reflows its footer, which would break the example lines.
class VerbatimFooter final : public CLI::Formatter {
 public:
  std::string make_footer(const CLI::App*) const override { return {}; }

  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    const std::string help = CLI::Formatter::make_help(app, std::move(name), mode);
    return help.substr(0, help.find_last_not_of(" \n") + 1) + "\n" + app->get_footer();
  }
};

std::string help_command(const CLI::App& app) {
  std::string command = app.get_name();
  for (const CLI::App* subcommand : app.get_subcommands()) command += " " + subcommand->get_name();
  return command + " --help";
}

/// A misspelt word also leaves something required missing, and CLI11 would report that instead.
std::string cause_of(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<std::string> unknown = app.remaining(true);
  return unknown.empty() ? error.what() : "unexpected argument '" + unknown.front() + "'";
}

/// False if the command line only asked for the help or the version.
bool parse(CLI::App& app, int argc, const char* const* argv, bool silent) {
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    if (!silent) app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(cause_of(app, error));
  }
}

}  // namespace

int run_program(const Program& program, int argc, const char* const* argv, const std::function<void(CLI::App&)>& define,
                const std::function<void()>& work) {
  const auto fail = [&](int status, const std::string& message) {
    if (!program.silent) std::cerr << program.name + ": " + printable(message) + "\n";
    return status;
  };
  CLI::App app(program.summary, program.name);
  try {
    const std::string version_line = program.name + " " + std::string(version());
    app.formatter(std::make_shared<VerbatimFooter>());
    app.set_version_flag("--version", version_line);
    set_examples(app, program.examples);
    define(app);
    for (CLI::App* subcommand : app.get_subcommands({})) subcommand->set_version_flag("--version", version_line);

    if (parse(app, argc, argv, program.silent) && work) work();
    if (!std::cout.flush()) return fail(1, "cannot write to standard output");
    return 0;
  } catch (const UsageError& error) {
    return fail(2, error.what() + (" (see " + help_command(app) + ")"));
  } catch (...) {
    return fail(1, current_error().what());
  }
}

void set_examples(CLI::App& command, const std::string& examples, const std::string& notes) {
  std::string footer = notes.empty() ? "" : "\n" + notes + "\n";
  if (!examples.empty()) footer += "\nExamples:\n";
  std::istringstream lines(examples);
  for (std::string line; std::getline(lines, line);) footer += "  " + line + "\n";
  command.footer(footer);
}

bool launched_by_mpi() {
  // What PMIx, PMI and Cray's launcher set, and srun but not sbatch.
  constexpr std::array names{"PMIX_RANK", "PMI_RANK", "PALS_RANKID", "SLURM_STEP_NUM_TASKS"};
  return std::ranges::any_of(names, [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace idx::command
