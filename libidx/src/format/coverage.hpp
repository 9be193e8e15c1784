#pragma once

// Arithmetic on sets of boxes.

#include <functional>
#include <vector>

#include "idx/description.hpp"

namespace idx {

/// The boxes of any list of things that have a `box`.
template <class Things>
std::vector<Box> boxes_of(const Things& things) {
  std::vector<Box> boxes;
  boxes.reserve(things.size());
  for (const auto& thing : things) boxes.push_back(thing.box);
  return boxes;
}

/// The same samples in fewer boxes: those that together form a box are joined, along x first. The result is in the
/// order z, y, x. Disjoint boxes stay disjoint.
std::vector<Box> joined(std::vector<Box> boxes);

/// The same in fewer parts, the finest first. Those that add nothing to another are left out.
std::vector<Coverage> simplified(std::vector<Coverage> parts);

/// Cuts what `boxes` cover of `region` into disjoint pieces, and gives each with the first of the boxes that holds it.
void for_each_topmost(const Box& region, const std::vector<Box>& boxes,
                      const std::function<void(const Box&, int)>& visit);

/// How many different samples the parts have.
std::int64_t count_samples(const Template& bits, std::vector<Coverage> parts);

}  // namespace idx
