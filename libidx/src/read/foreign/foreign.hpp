#pragma once

// Datasets that OpenVisus or PIDX wrote.

#include <memory>
#include <string>

#include "read/snapshot.hpp"

namespace idx {

/// Adds the steps, and the way to open them, to a snapshot that has its header.
void complete_foreign_snapshot(Snapshot& snapshot, Storage& storage, const std::string& path);

/// A header, and where it was found.
struct ForeignDataset {
  std::shared_ptr<const Header> header;
  Storage* storage = nullptr;
  std::string path;
  /// For messages about a part of a dataset: its coordinates are the header's * scale + offset.
  Index3 offset{};
  std::int64_t scale = 1;
};

using StepOpener = std::function<std::shared_ptr<StepReader>(std::int64_t step)>;

/// Blocks in files with tables, or in ARCO's file for each.
StepOpener block_steps(const ForeignDataset& dataset);
/// PIDX's other forms.
StepOpener chunked_steps(const ForeignDataset& dataset);
StepOpener partitioned_steps(const ForeignDataset& dataset);
StepOpener raw_steps(const ForeignDataset& dataset);

bool is_chunked(const Header& header);

/// Other writers record no generation. The step's number, and the size and time of its first file, stand in.
Generation derived_generation(Storage& storage, const std::string& first_file, std::int64_t step);

/// The directory that the filename template starts with, without its last slash. PIDX names its other files after it.
std::string pidx_base(const ForeignDataset& dataset);

}  // namespace idx
