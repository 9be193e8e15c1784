#include "model/gaps.hpp"

#include <cmath>

namespace idx::viewer {
namespace {

constexpr std::int64_t most_cells = 2'500'000;

Index3 divided(Index3 count, std::int64_t by) {
  for (std::int64_t& part : count) part = (part + by - 1) / by;
  return count;
}

std::int64_t number_of(const Index3& cell, const Index3& count) {
  return (cell[2] * count[1] + cell[1]) * count[0] + cell[0];
}

struct Cells {
  Index3 count;
  std::int64_t side;
  std::vector<Texel> codes;

  Texel at(const Index3& cell) const {
    const bool inside = std::ranges::min(cell) >= 0 && cell[0] < count[0] && cell[1] < count[1] && cell[2] < count[2];
    return inside ? codes[number_of(cell, count)] : 0;
  }
};

Cells joined(const Cells& cells) {
  Cells result{.count = divided(cells.count, 2), .side = 2 * cells.side, .codes = {}};
  result.codes.resize(Box{{}, result.count}.volume());
  for (std::int64_t i = 0; i < std::ssize(cells.codes); ++i) {
    const Index3 cell{i % cells.count[0] / 2, i / cells.count[0] % cells.count[1] / 2,
                      i / cells.count[0] / cells.count[1] / 2};
    Texel& code = result.codes[number_of(cell, result.count)];
    code = std::max(code, cells.codes[i]);
  }
  return result;
}

/// `face` is a box of cells that is flat along `axis`, and `limits` are in the grid's indices.
void add_face(Mesh& mesh, const Box& face, int axis, Texel code, std::int64_t side, const Bounds& limits) {
  const auto first = static_cast<std::int32_t>(mesh.points.size());
  for (const int corner : {0, 1, 3, 2}) {
    std::array<float, 3>& point = mesh.points.emplace_back();
    for (int turn = 0; turn < 3; ++turn) {
      const int along = (axis + 1 + turn) % 3;
      const std::int64_t line = (corner >> turn & 1) == 1 ? face.hi[along] : face.lo[along];
      point[along] =
          static_cast<float>(std::clamp(static_cast<double>(line * side) - 0.5, limits.lo[along], limits.hi[along]));
    }
    mesh.texels.push_back(code);
  }
  mesh.triangles.push_back({first, first + 1, first + 2});
  mesh.triangles.push_back({first, first + 2, first + 3});
}

/// Adds the faces across one axis, joined into strips. False once there are too many points.
bool add_faces(Mesh& mesh, const Cells& cells, int axis, const Bounds& limits, std::int64_t most_points) {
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
        if (code != 0) add_face(mesh, face, axis, code, cells.side, limits);
      }
      if (std::ssize(mesh.points) > most_points && cells.codes.size() > 1) return false;
    }
  }
  return true;
}

}  // namespace

Gaps::Gaps(const Grid& grid) : grid_(grid), count_(grid.count) {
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
    const Texel missing = state == SampleState::damaged ? texel::damaged : texel::never_written;
    Texel& cell = cells[(row.first % columns + i) / side_];
    cell = std::max(cell, state >= SampleState::never_written ? missing : texel::nan);
  }
}

Mesh Gaps::hull(const Bounds& bounds, std::int64_t most_points) const {
  Bounds limits;
  for (int axis = 0; axis < 3; ++axis) {
    limits.lo[axis] = (bounds.lo[axis] - grid_.origin[axis]) / grid_.spacing[axis];
    limits.hi[axis] = (bounds.hi[axis] - grid_.origin[axis]) / grid_.spacing[axis];
  }
  for (Cells cells{count_, side_, cells_};; cells = joined(cells)) {
    Mesh mesh{.grid = grid_};
    const auto fits = [&](int axis) { return add_faces(mesh, cells, axis, limits, most_points); };
    if (fits(0) && fits(1) && fits(2)) return mesh;
  }
}

}  // namespace idx::viewer
