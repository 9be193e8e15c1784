#pragma once

#include <vector>

#include "support/dice.hpp"

namespace idx::test {

/// At most `count` boxes that cover the grid exactly once.
inline std::vector<Box> cut_up(const Index3& size, std::int64_t count, Dice& dice) {
  std::vector<Box> boxes{{{}, size}};
  while (--count > 0) {
    Box& box = boxes[dice.between(0, std::ssize(boxes) - 1)];
    const auto axis = dice.between(0, 2);
    if (box.size()[axis] < 2) continue;
    Box upper = box;
    box.hi[axis] = upper.lo[axis] = dice.between(box.lo[axis] + 1, box.hi[axis] - 1);
    boxes.push_back(upper);
  }
  return boxes;
}

}  // namespace idx::test
