#pragma once

// The formats that samples are exported to.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "command/pending_file.hpp"
#include "export/extract.hpp"

namespace idx::command {

/// A file that takes an extract's samples piece by piece, in any order.
class SampleFile {
 public:
  virtual ~SampleFile() = default;

  /// `piece` counts the extract's samples. They come x fastest, with their components interleaved.
  virtual void write(const Box& piece, std::span<const std::byte> samples) = 0;
  /// Completes the file, and returns a line for each thing that it could not hold.
  virtual std::vector<std::string> finish() = 0;
};

struct ExportFormat {
  std::string extension;
  /// Throws if the format cannot hold the extract.
  std::unique_ptr<SampleFile> (*create)(const Extract& extract, PendingFile& file);
};

/// What stands round the samples in a file that holds them as they lie in memory.
struct Frame {
  std::string head{};
  std::string tail{};
  std::vector<std::string> warnings{};
};

std::unique_ptr<SampleFile> create_framed(const Extract& extract, PendingFile& file, Frame frame);

std::unique_ptr<SampleFile> create_raw(const Extract& extract, PendingFile& file);
std::unique_ptr<SampleFile> create_npy(const Extract& extract, PendingFile& file);
std::unique_ptr<SampleFile> create_vti(const Extract& extract, PendingFile& file);
std::unique_ptr<SampleFile> create_vtr(const Extract& extract, PendingFile& file);

/// Whether a .vti file can hold the positions of a grid.
bool is_evenly_spaced(const Geometry& geometry);

// The rest is in the library idx_export, so that only the programs which offer HDF5 and NetCDF link them.

std::unique_ptr<SampleFile> create_hdf5(const Extract& extract, PendingFile& file);
std::unique_ptr<SampleFile> create_netcdf(const Extract& extract, PendingFile& file);

/// All that this build has.
std::vector<ExportFormat> export_formats();

}  // namespace idx::command
