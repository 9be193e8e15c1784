#pragma once

// AMR levels on the finest grid: cell i of a level that is r times coarser covers the samples from i * r on.

#include <vector>

#include "write/plan/patches.hpp"

namespace idx {

/// Throws unless the ratios are powers of two.
void check_ratios(const std::vector<Index3>& ratios);

inline int finest_refinement(const Header& header) { return static_cast<int>(header.refinement_ratios.size()); }

/// How many samples of the finest grid a cell of this refinement level spans.
Index3 cell_size(const Header& header, int refinement);
/// The cells of `size` that cover a box of the finest grid, and back.
Box cells_covering(const Box& box, const Index3& size);
Box samples_under(const Box& cells, const Index3& size);

/// The digits that take a template from level 0 through each finer level in turn, so that each is a whole HZ level.
std::string refinement_digits(const Header& header);

/// What finer patches leave of coarser ones. The patches of one field and level must not overlap, and then none of
/// one field do afterwards. They keep their order.
std::vector<Patch> visible_parts(const std::vector<Patch>& patches);

}  // namespace idx
