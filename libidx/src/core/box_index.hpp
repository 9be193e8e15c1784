#pragma once

#include <vector>

#include "idx/box.hpp"

namespace idx {

/// Finds, among many boxes, those that meet a given one: a hierarchy of bounding boxes.
class BoxIndex {
 public:
  explicit BoxIndex(std::vector<Box> boxes);

  /// Positions in the constructor's list, in rising order.
  std::vector<int> meeting(const Box& box) const;

 private:
  Box build(int first, int end);
  void search(int first, int end, const Box& box, std::vector<int>& found) const;

  std::vector<Box> boxes_;
  std::vector<int> order_;   ///< A subtree is a run of this, and its root the run's middle.
  std::vector<Box> bounds_;  ///< Of each subtree, at its root's place.
};

}  // namespace idx
