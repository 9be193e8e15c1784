#include "core/box_index.hpp"

#include <algorithm>
#include <numeric>

namespace idx {

BoxIndex::BoxIndex(std::vector<Box> boxes) : boxes_(std::move(boxes)), order_(boxes_.size()), bounds_(boxes_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  if (!boxes_.empty()) build(0, static_cast<int>(boxes_.size()));
}

Box BoxIndex::build(int first, int end) {
  Box corners{boxes_[order_[first]].lo, boxes_[order_[first]].lo};
  for (int i = first; i < end; ++i) corners = enclose(corners, {boxes_[order_[i]].lo, boxes_[order_[i]].lo});
  const Index3 spread = corners.size();
  const auto axis = std::ranges::max_element(spread) - spread.begin();
  const int middle = std::midpoint(first, end);
  std::nth_element(order_.begin() + first, order_.begin() + middle, order_.begin() + end,
                   [&](int a, int b) { return boxes_[a].lo[axis] < boxes_[b].lo[axis]; });
  Box bounds = boxes_[order_[middle]];
  if (first < middle) bounds = enclose(bounds, build(first, middle));
  if (middle + 1 < end) bounds = enclose(bounds, build(middle + 1, end));
  return bounds_[middle] = bounds;
}

void BoxIndex::search(int first, int end, const Box& box, std::vector<int>& found) const {
  const int middle = std::midpoint(first, end);
  if (first == end || intersect(bounds_[middle], box).empty()) return;
  if (!intersect(boxes_[order_[middle]], box).empty()) found.push_back(order_[middle]);
  search(first, middle, box, found);
  search(middle + 1, end, box, found);
}

std::vector<int> BoxIndex::meeting(const Box& box) const {
  std::vector<int> found;
  search(0, static_cast<int>(boxes_.size()), box, found);
  std::ranges::sort(found);
  return found;
}

}  // namespace idx
