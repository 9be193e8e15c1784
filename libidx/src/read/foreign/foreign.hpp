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

bool is_from_pidx(const Header& header);
bool is_chunked(const Header& header);
/// Of a chunked dataset: the bits for each value, or 0 if the chunks are not compressed.
double chunk_rate(const Header& header);
/// True for the top header, and not for those of the partitions.
bool is_partitioned(const Header& header);
bool is_raw_mode(const Header& header);

BlockNumber last_block(const Header& header);

/// Throws ErrorCode::unsupported if the field's blocks hold a filter's output in place of samples.
void check_unfiltered(const StoredField& stored);

/// Other writers record no generation. The step's number, and the size and time of its first file, stand in.
Generation derived_generation(Storage& storage, const std::string& first_file, std::int64_t step);

/// What the paths of all steps start with.
std::string data_prefix(const ForeignDataset& dataset);
/// The directory that the filename template starts with, without its last slash. PIDX names its other files after it.
std::string pidx_base(const ForeignDataset& dataset);

}  // namespace idx
