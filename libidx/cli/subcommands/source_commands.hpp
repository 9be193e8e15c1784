#pragma once

// The subcommands that work on any Source. Each does its work while run_program parses the command line.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "command/program.hpp"
#include "export/sample_file.hpp"
#include "idx/source.hpp"

namespace idx::command {

/// The first argument of these subcommands, which names the dataset.
struct SourceArgument {
  std::string name;             ///< For --help, such as "DATA.idx".
  std::string help;             ///< What it means.
  std::string example_program;  ///< What stands before the subcommand in examples, such as "idx".
  std::function<std::shared_ptr<Source>(const std::string& value)> open;
};

void add_info_command(CLI::App& app, const SourceArgument& source);
void add_read_command(CLI::App& app, const SourceArgument& source, const std::vector<ExportFormat>& formats);
void add_find_command(CLI::App& app, const SourceArgument& source);
void add_probe_command(CLI::App& app, const SourceArgument& source);
void add_histogram_command(CLI::App& app, const SourceArgument& source);
void add_watch_command(CLI::App& app, const SourceArgument& source);

}  // namespace idx::command
