#include "subcommands/read.hpp"

#include <filesystem>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "command/selection.hpp"
#include "export/export.hpp"

namespace idx::command {
namespace {

void check_output(const ReadArguments& arguments) {
  std::error_code absent;
  if (std::filesystem::equivalent(arguments.dataset, arguments.out, absent)) {
    throw Error(ErrorCode::already_exists, arguments.out + " is the dataset's own header; choose another --out");
  }
}

}  // namespace

void run_read(Source& source, const ReadArguments& arguments, const std::vector<ExportFormat>& formats) {
  const ExportFormat format = format_of(arguments.out, formats);
  check_output(arguments);
  const Description description = source.describe();
  const ReadRequest request{.field = resolve_field(description, arguments.field).name,
                            .step = choose_step(description, arguments.step),
                            .samples = select_samples(description, arguments.box, arguments.level, arguments.stride),
                            .missing = arguments.missing,
                            .damaged = arguments.damaged,
                            .rate = arguments.rate};
  const ExportJob job{request, arguments.out, format, arguments.memory_limit};
  for (const std::string& warning : export_samples(source, description, job)) warn(warning);
}

}  // namespace idx::command
