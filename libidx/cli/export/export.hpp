#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "export/sample_file.hpp"
#include "idx/source.hpp"

namespace idx::command {

struct ExportJob {
  ReadRequest request;
  std::string path;
  ExportFormat format;
  std::uint64_t memory_limit = 0;  ///< For the samples of one piece.
  /// Gets the fraction that is done, and may throw to cancel.
  std::function<void(double)> progress = [](double) {};
};

/// The one whose extension ends `path`. Throws a UsageError that lists them.
ExportFormat format_of(const std::string& path, const std::vector<ExportFormat>& formats);

/// Such as ".raw, .npy or .vti".
std::string extensions_text(const std::vector<ExportFormat>& formats);

/// Copies the samples piece by piece, all from one generation of the step, into a file that takes its name only once
/// it is whole. Returns the warnings.
std::vector<std::string> export_samples(Source& source, const Description& description, const ExportJob& job);

}  // namespace idx::command
