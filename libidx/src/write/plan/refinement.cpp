#include "write/plan/refinement.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "core/arithmetic.hpp"
#include "format/coverage.hpp"
#include "idx/error.hpp"

namespace idx {

void check_ratios(const std::vector<Index3>& ratios) {
  if (ratios.size() > Template::most_digits) past_limit("the number of refinement levels", Template::most_digits);
  const auto fits = [](std::int64_t ratio) {
    return ratio > 0 && std::has_single_bit(static_cast<std::uint64_t>(ratio));
  };
  for (const Index3& ratio : ratios) {
    if (std::ranges::all_of(ratio, fits)) continue;
    throw Error(ErrorCode::invalid_argument,
                "the refinement ratio " + to_string(ratio) +
                    " is not a power of two on every axis, so the levels cannot share a grid; write one dataset for "
                    "each level, with StepSetup::partial");
  }
}

Index3 cell_size(const Header& header, int refinement) {
  Index3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    int digits = 0;
    for (int level = refinement; level < finest_refinement(header); ++level)
      digits += log2_down(header.refinement_ratios[level][axis]);
    // A cell need not be larger than the grid, as along z in 2D.
    size[axis] = power_of_two(std::min(digits, log2_up(header.box.hi[axis])));
  }
  return size;
}

Box cells_covering(const Box& box, const Index3& size) {
  Box cells;
  for (int axis = 0; axis < 3; ++axis) {
    cells.lo[axis] = box.lo[axis] / size[axis];
    cells.hi[axis] = divide_up(box.hi[axis], size[axis]);
  }
  return cells;
}

Box samples_under(const Box& cells, const Index3& size) {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.lo[axis] = cells.lo[axis] * size[axis];
    box.hi[axis] = cells.hi[axis] * size[axis];
  }
  return box;
}

std::string refinement_digits(const Header& header) {
  std::string digits;
  for (int level = 0; level < finest_refinement(header); ++level) {
    const Box coarse_cell{{}, cell_size(header, level)};
    digits += Template::covering(cells_covering(coarse_cell, cell_size(header, level + 1)).hi).text().substr(1);
  }
  return digits;
}

std::vector<Patch> visible_parts(const std::vector<Patch>& patches) {
  std::map<int, std::vector<Patch>> lists;
  for (const Patch& patch : patches) lists[patch.field].push_back(patch);
  std::map<int, Patches> by_field;
  for (auto& [field, list] : lists) by_field.emplace(field, std::move(list));

  std::vector<Patch> visible;
  for (const Patch& patch : patches) {
    const Patches& others = by_field.at(patch.field);
    std::vector<Box> layers;
    for (const int other : others.holding(lattice_in(patch.box))) {
      if (others[other].refinement > patch.refinement) layers.push_back(others[other].box);
    }
    layers.push_back(patch.box);
    std::vector<Box> left;
    for_each_topmost(patch.box, layers, [&](const Box& piece, int layer) {
      if (layer + 1 == std::ssize(layers)) left.push_back(piece);
    });
    for (const Box& box : joined(std::move(left))) visible.emplace_back(patch).box = box;
  }
  return visible;
}

}  // namespace idx
