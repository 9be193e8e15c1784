#include "model/pictures/gaps.hpp"

#include <cmath>

namespace idx::viewer {
namespace {

constexpr std::int64_t most_cells = 2'500'000;
constexpr std::size_t most_cuts = 128;

Index3 divided(Index3 count, std::int64_t by) {
  for (std::int64_t& part : count) part = (part + by - 1) / by;
  return count;
}

std::int64_t number_of(const Index3& cell, const Index3& count) {
  return (cell[2] * count[1] + cell[1]) * count[0] + cell[0];
}

struct Cells {
  Index3 count;
  std::array<std::vector<float>, 3> lines;  ///< Before, between and after the cells, in the indices of the mesh's grid.
  std::vector<Texel> codes;

  Texel at(const Index3& cell) const {
    const bool inside = std::ranges::min(cell) >= 0 && cell[0] < count[0] && cell[1] < count[1] && cell[2] < count[2];
    return inside ? codes[number_of(cell, count)] : 0;
  }
};

Cells joined(const Cells& cells) {
  Cells result{.count = divided(cells.count, 2), .lines = {}, .codes = {}};
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t line = 0; line <= result.count[axis]; ++line) {
      result.lines[axis].push_back(cells.lines[axis][std::min(2 * line, cells.count[axis])]);
    }
  }
  result.codes.resize(Box{{}, result.count}.volume());
  for (std::int64_t i = 0; i < std::ssize(cells.codes); ++i) {
    const Index3 cell{i % cells.count[0] / 2, i / cells.count[0] % cells.count[1] / 2,
                      i / cells.count[0] / cells.count[1] / 2};
    Texel& code = result.codes[number_of(cell, result.count)];
    code = std::max(code, cells.codes[i]);
  }
  return result;
}

/// `face` is a box of cells that is flat along `axis`.
void add_face(Mesh& mesh, const Box& face, int axis, Texel code, const Cells& cells) {
  const auto first = static_cast<std::int32_t>(mesh.points.size());
  for (const int corner : {0, 1, 3, 2}) {
    std::array<float, 3>& point = mesh.points.emplace_back();
    for (int turn = 0; turn < 3; ++turn) {
      const int along = (axis + 1 + turn) % 3;
      const std::int64_t line = (corner >> turn & 1) == 1 ? face.hi[along] : face.lo[along];
      point[along] = cells.lines[along][line];
    }
    mesh.texels.push_back(code);
  }
  mesh.triangles.push_back({first, first + 1, first + 2});
  mesh.triangles.push_back({first, first + 2, first + 3});
}

/// Adds the faces across one axis, joined into strips. False once there are too many points.
bool add_faces(Mesh& mesh, const Cells& cells, int axis, std::int64_t most_points) {
  const int run = axis == 0 ? 1 : 0;
  const int other = 3 - axis - run;
  const auto code_before = [&](const Index3& cell) {
    Index3 before = cell;
    --before[axis];
    return cells.at(before) == cells.at(cell) ? Texel{0} : std::max(cells.at(before), cells.at(cell));
  };
  Index3 cell{};
  for (cell[axis] = 0; cell[axis] <= cells.count[axis]; ++cell[axis]) {
    for (cell[other] = 0; cell[other] < cells.count[other]; ++cell[other]) {
      for (cell[run] = 0; cell[run] < cells.count[run];) {
        const Texel code = code_before(cell);
        Box face{cell, cell};
        while (cell[run] < cells.count[run] && code_before(cell) == code) ++cell[run];
        face.hi[run] = cell[run];
        ++face.hi[other];
        if (code != 0) add_face(mesh, face, axis, code, cells);
      }
      if (std::ssize(mesh.points) > most_points && cells.codes.size() > 1) return false;
    }
  }
  return true;
}

Mesh hull_of(Cells cells, const Grid& grid, std::int64_t most_points) {
  for (;; cells = joined(cells)) {
    Mesh mesh{.grid = grid};
    const auto fits = [&](int axis) { return add_faces(mesh, cells, axis, most_points); };
    if (fits(0) && fits(1) && fits(2)) return mesh;
  }
}

/// The ends of the box along an axis, and the faces of the stored boxes between them, as far as there is room.
std::vector<std::int64_t> cuts_along(int axis, const std::vector<Coverage>& stored, const Box& box) {
  std::vector<std::int64_t> faces{box.lo[axis]};
  for (const Coverage& part : stored) {
    for (const std::int64_t face : {part.box.lo[axis], part.box.hi[axis]}) {
      if (face > box.lo[axis] && face < box.hi[axis]) faces.push_back(face);
    }
  }
  std::ranges::sort(faces);
  faces.erase(std::unique(faces.begin(), faces.end()), faces.end());
  std::vector<std::int64_t> cuts;
  for (std::size_t i = 0; i < faces.size(); i += faces.size() / most_cuts + 1) cuts.push_back(faces[i]);
  cuts.push_back(box.hi[axis]);
  return cuts;
}

}  // namespace

Gaps::Gaps(const Grid& grid, bool with_unwritten) : grid_(grid), with_unwritten_(with_unwritten), count_(grid.count) {
  while (Box{{}, count_}.volume() > most_cells) count_ = divided(grid.count, ++side_);
}

void Gaps::note(const Row& row) {
  cells_.resize(Box{{}, count_}.volume());
  const auto [columns, rows, layers] = grid_.count;
  Texel* cells =
      &cells_[number_of({0, row.first / columns % rows / side_, row.first / columns / rows / side_}, count_)];
  for (std::int64_t i = 0; i < std::ssize(row.values); ++i) {
    if (!std::isnan(row.values[i])) continue;
    const SampleState state = row.states.empty() ? SampleState::complete : row.states[i];
    if (state == SampleState::never_written && !with_unwritten_) continue;
    const Texel missing = state == SampleState::damaged ? texel::damaged : texel::never_written;
    Texel& cell = cells[(row.first % columns + i) / side_];
    cell = std::max(cell, state >= SampleState::never_written ? missing : texel::nan);
  }
}

Mesh Gaps::hull(const Bounds& bounds, std::int64_t most_points) const {
  if (cells_.empty()) return {};
  Cells cells{.count = count_, .lines = {}, .codes = cells_};
  for (int axis = 0; axis < 3; ++axis) {
    const auto index = [&](double position) { return (position - grid_.origin[axis]) / grid_.spacing[axis]; };
    for (std::int64_t line = 0; line <= count_[axis]; ++line) {
      const double at = static_cast<double>(line * side_) - 0.5;
      cells.lines[axis].push_back(static_cast<float>(std::clamp(at, index(bounds.lo[axis]), index(bounds.hi[axis]))));
    }
  }
  return hull_of(std::move(cells), grid_, most_points);
}

Mesh unwritten_hull(const Description& description, const std::vector<Coverage>& stored, const Box& box,
                    std::int64_t most_points) {
  if (stored.empty() || std::ranges::any_of(stored, [&](const Coverage& part) { return part.box.contains(box); }))
    return {};
  const Bounds bounds = cell_bounds(description, box);
  std::array<std::vector<std::int64_t>, 3> cuts;
  Cells cells{};
  for (int axis = 0; axis < 3; ++axis) {
    cuts[axis] = cuts_along(axis, stored, box);
    cells.count[axis] = std::ssize(cuts[axis]) - 1;
    for (const std::int64_t cut : cuts[axis]) {
      const double position = description.geometry.position(axis, static_cast<double>(cut) - 0.5);
      cells.lines[axis].push_back(static_cast<float>((position - bounds.lo[axis]) / bounds.size()[axis]));
    }
  }
  cells.codes.assign(Box{{}, cells.count}.volume(), texel::never_written);
  for (const Coverage& coverage : stored) {
    const Box part = intersect(coverage.box, box);
    if (part.empty()) continue;
    Box held;
    for (int axis = 0; axis < 3; ++axis) {
      held.lo[axis] = std::ranges::upper_bound(cuts[axis], part.lo[axis]) - cuts[axis].begin() - 1;
      held.hi[axis] = std::ranges::lower_bound(cuts[axis], part.hi[axis]) - cuts[axis].begin();
    }
    for (std::int64_t z = held.lo[2]; z < held.hi[2]; ++z) {
      for (std::int64_t y = held.lo[1]; y < held.hi[1]; ++y) {
        std::fill_n(&cells.codes[number_of({held.lo[0], y, z}, cells.count)], held.size()[0], Texel{0});
      }
    }
  }
  return hull_of(std::move(cells), {.origin = bounds.lo, .spacing = bounds.size()}, most_points);
}

}  // namespace idx::viewer
