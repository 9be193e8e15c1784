#pragma once

// The output of a block-structured AMR code at one time.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "idx/writer.hpp"

namespace idx::cli {

/// Indices are the file's own, and need not start at 0. 2D data has one cell in z.
struct PlotLevel {
  Box domain{};
  Vector3 spacing{1, 1, 1};
  std::vector<Box> boxes{};
};

struct PlotContents {
  std::vector<std::string> variables{};
  std::vector<PlotLevel> levels{};  ///< The coarsest first.
  ScalarType type = ScalarType::float64;
  Vector3 origin{};  ///< The domain's lower corner.
  std::optional<double> time{};
  std::optional<std::int64_t> iteration{};
};

/// Some variables in one box: a whole array for each, in the order in which they were asked for.
struct PlotPatch {
  std::vector<Bytes> arrays{};
  MemoryLayout layout{};
};

class PlotFile {
 public:
  virtual ~PlotFile() = default;

  virtual const PlotContents& contents() const = 0;
  virtual PlotPatch read(int level, std::size_t box, const std::vector<int>& variables) = 0;
};

/// For an AMReX directory or its Header, or else a Chombo file. Its errors name the file.
std::unique_ptr<PlotFile> open_plot_file(const std::string& path);

std::unique_ptr<PlotFile> open_amrex(const std::string& directory);
std::unique_ptr<PlotFile> open_chombo(const std::string& path);

/// A box from its first and its last cell, each with 1 to 3 coordinates. Throws if it is empty.
Box box_of_cells(const std::vector<std::int64_t>& first, const std::vector<std::int64_t>& last);

/// How much finer each level is than the one before.
std::vector<Index3> ratios_of(const PlotContents& contents);

}  // namespace idx::cli
