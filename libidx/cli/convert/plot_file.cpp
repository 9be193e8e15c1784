#include "convert/plot_file.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "idx/error.hpp"

namespace idx::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& reason) { throw Error(ErrorCode::damaged, reason); }

void check(const PlotContents& contents) {
  if (contents.variables.empty() || contents.levels.empty()) refuse("it has no variable, or no level");
  for (std::size_t i = 0; i < contents.levels.size(); ++i) {
    const auto& [domain, spacing, boxes] = contents.levels[i];
    const std::string level = "level " + std::to_string(i);
    if (!std::ranges::all_of(spacing, [](double size) { return size > 0 && std::isfinite(size); })) {
      refuse("the cells of " + level + " have no positive size");
    }
    for (const Box& box : boxes) {
      if (!domain.contains(box)) refuse("the box " + to_string(box) + " reaches outside the domain of " + level);
    }
  }
  ratios_of(contents);
}

std::unique_ptr<PlotFile> open_by_kind(const fs::path& path) {
  if (fs::is_directory(path)) return open_amrex(path);
  if (path.filename() == "Header") return open_amrex(fs::absolute(path).parent_path());
#ifdef IDX_WITH_HDF5
  return open_chombo(path);
#else
  throw Error(ErrorCode::unsupported, "this idx was built without HDF5; build it with IDX_WITH_HDF5");
#endif
}

}  // namespace

std::unique_ptr<PlotFile> open_plot_file(const std::string& path) {
  try {
    auto file = open_by_kind(path);
    check(file->contents());
    return file;
  } catch (const Error& error) {
    throw error.in(path);
  }
}

Box box_of_cells(const std::vector<std::int64_t>& first, const std::vector<std::int64_t>& last) {
  // Both formats count in 32 bits.
  constexpr std::int64_t most = std::int64_t{1} << 31;
  if (first.empty() || first.size() > 3 || first.size() != last.size()) refuse("a box has no 1 to 3 dimensions");
  Box box{{}, {1, 1, 1}};
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    if (first[axis] > last[axis] || first[axis] < -most || last[axis] > most) refuse("a box is empty or too large");
    box.lo[axis] = first[axis];
    box.hi[axis] = last[axis] + 1;
  }
  return box;
}

// The ratios that the files list have one number for all axes, even where the axes differ. The domains tell.
std::vector<Index3> ratios_of(const PlotContents& contents) {
  std::vector<Index3> ratios;
  for (std::size_t i = 1; i < contents.levels.size(); ++i) {
    const Box& coarse = contents.levels[i - 1].domain;
    const Box& fine = contents.levels[i].domain;
    Index3& ratio = ratios.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      ratio[axis] = fine.size()[axis] / coarse.size()[axis];
      if (fine.lo[axis] != coarse.lo[axis] * ratio[axis] || fine.hi[axis] != coarse.hi[axis] * ratio[axis]) {
        refuse("the domain of level " + std::to_string(i) + " is no refinement of the one before");
      }
    }
  }
  return ratios;
}

}  // namespace idx::cli
