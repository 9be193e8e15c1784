#include "subcommands/read.hpp"

#include <filesystem>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "export/export.hpp"

namespace idx::command {
namespace {

void check_output(const ReadArguments& arguments) {
  std::error_code absent;
  if (std::filesystem::equivalent(arguments.dataset, arguments.out, absent)) {
    throw Error(ErrorCode::already_exists, arguments.out + " is the dataset's own header; choose another --out");
  }
}

Lattice samples_of(const Description& description, const ReadArguments& arguments) {
  const Box box = arguments.box.value_or(description.box);
  if (box.empty() || !description.box.contains(box)) {
    const std::string fault =
        box.empty() ? " is empty or reversed (it leaves out X1, Y1 and Z1)" : " reaches outside the data";
    throw Error(ErrorCode::invalid_argument,
                "the box " + to_string(box) + fault + "; choose one inside " + to_string(description.box));
  }
  return lattice_in(box, arguments.level ? description.bits.stride(*arguments.level) : arguments.stride);
}

}  // namespace

void run_read(Source& source, const ReadArguments& arguments, const std::vector<ExportFormat>& formats) {
  const ExportFormat format = format_of(arguments.out, formats);
  check_output(arguments);
  const Description description = source.describe();
  const ReadRequest request{.field = resolve_field(description, arguments.field).name,
                            .step = choose_step(description, arguments.step),
                            .samples = samples_of(description, arguments),
                            .missing = arguments.missing,
                            .damaged = arguments.damaged,
                            .rate = arguments.rate};
  const ExportJob job{request, arguments.out, format, arguments.memory_limit};
  for (const std::string& warning : export_samples(source, description, job)) warn(warning);
}

}  // namespace idx::command
