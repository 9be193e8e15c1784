#pragma once

// Data to take away. A file takes its name only once it is whole.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/answers/questions.hpp"
#include "model/state/camera.hpp"

namespace idx::viewer {

/// What a pane shows of the dataset, at full resolution: a part of an axis slice, or else the box round what is in
/// view. Throws if that is nothing.
Box visible_box(const Description& description, const State& state, Pane pane, const Viewport& viewport);

/// The finest level of `box` that takes at most `most_bytes`.
Lattice samples_within(const Description& description, const std::string& field, const Box& box,
                       std::uint64_t most_bytes);

/// Of the VTK format that holds this grid: "vti", or "vtr" if it is stretched.
std::string vtk_extension(const Geometry& geometry);

/// Writes all components of a field as .vti, .vtr or .npy, by the path's extension, a piece at a time. The answer is
/// the warnings, such as of samples that are not stored data. Show them to the user.
Question<std::vector<std::string>> export_region(const std::string& field, std::int64_t step, const Lattice& samples,
                                                 const std::string& path);

/// A spreadsheet takes no name in these for a formula.
std::string csv_of(const Plot& plot);
std::string csv_of(const Histogram& histogram, const std::string& name);
std::string csv_of(const FindResult& result, const std::string& name);

/// Waits for the disk, and throws idx::Error.
void write_file(const std::string& path, std::string_view content);

/// The file of one step in an image sequence: "film.png" becomes "film.0040.png". All of a dataset's steps get the
/// same number of digits.
std::string sequence_path(const std::string& path, const Description& description, std::int64_t step);

}  // namespace idx::viewer
