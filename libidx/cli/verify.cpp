#include "verify.hpp"

#include <iostream>
#include <optional>

#include "command/output.hpp"
#include "command/progress_bar.hpp"
#include "idx/dataset.hpp"

namespace idx::cli {
namespace {

VerifyReport verify(const std::string& path, Communicator& communicator) {
  std::optional<Dataset> dataset;
  all_or_none(communicator, [&] { dataset.emplace(path); });
  command::ProgressBar bar("verifying", communicator.rank() == 0);
  return dataset->verify(communicator, [&](double fraction) { bar.show(fraction); });
}

}  // namespace

void run_verify(const std::string& path, Communicator& communicator) {
  const VerifyReport report = verify(path, communicator);
  if (communicator.rank() == 0) {
    for (const std::string& warning : report.warnings) command::warn(warning);
    for (const std::string& damage : report.damage) std::cout << command::printable(damage) << '\n';
    if (report.damage.empty()) {
      std::cout << "no damage in " << command::count_text(report.blocks, "block") << " ("
                << command::bytes_text(report.stored_bytes) << ")\n";
    }
  }
  if (report.damage.empty()) return;
  throw Error(ErrorCode::damaged, path + " is damaged in " + command::count_text(report.damage.size(), "place") +
                                      "; restore the files, or salvage the rest with idx read --damaged fill");
}

}  // namespace idx::cli
