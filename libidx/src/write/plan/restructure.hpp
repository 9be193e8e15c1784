#pragma once

#include <map>
#include <vector>

#include "write/plan/plan.hpp"

namespace idx {

struct Restructuring {
  /// The partition's patches afterwards, in the order of the ranks.
  std::vector<Patch> patches;
  /// For each rank, the boxes that it puts together, with their offsets in its buffer.
  std::map<int, std::vector<Tile>> boxes;
};

/// Regroups a partition's patches into aligned boxes whose edges are powers of two. A box goes to the rank that
/// holds most of it. One that lies within a single patch needs no copy, and one that the rank has no memory left
/// for stays as the pieces that it is.
Restructuring plan_restructuring(const Patches& patches, const Box& domain, const Header& header, Restructure mode,
                                 const Budget& budget);

/// Cuts boxes into slabs of whole planes that fit a round.
std::vector<Tile> slabs_of(const std::vector<Tile>& boxes, const Header& header, std::int64_t round_bytes);

}  // namespace idx
