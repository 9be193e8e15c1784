#include "format/coverage.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/box_index.hpp"

namespace idx {
namespace {

void join_along(int axis, std::vector<Box>& boxes) {
  const auto section = [a = (axis + 1) % 3, b = (axis + 2) % 3](const Box& box) {
    return std::tie(box.lo[b], box.lo[a], box.hi[b], box.hi[a]);
  };
  std::ranges::sort(boxes, {}, [&](const Box& box) { return std::pair(section(box), box.lo[axis]); });
  std::size_t kept = 0;
  for (const Box& box : boxes) {
    if (kept > 0 && section(boxes[kept - 1]) == section(box) && box.lo[axis] <= boxes[kept - 1].hi[axis]) {
      boxes[kept - 1].hi[axis] = std::max(boxes[kept - 1].hi[axis], box.hi[axis]);
    } else {
      boxes[kept++] = box;
    }
  }
  boxes.resize(kept);
}

/// Cuts `region` at the middle one of the boxes' faces, along the axis on which most of them lie inside it.
std::array<Box, 2> cut_among(const Box& region, const std::vector<Box>& boxes, const std::vector<int>& chosen) {
  std::array<std::vector<std::int64_t>, 3> faces;
  for (const int i : chosen) {
    for (int axis = 0; axis < 3; ++axis) {
      if (boxes[i].lo[axis] > region.lo[axis]) faces[axis].push_back(boxes[i].lo[axis]);
      if (boxes[i].hi[axis] < region.hi[axis]) faces[axis].push_back(boxes[i].hi[axis]);
    }
  }
  const auto axis = std::ranges::max_element(faces, {}, &std::vector<std::int64_t>::size) - faces.begin();
  const auto middle = faces[axis].begin() + std::ssize(faces[axis]) / 2;
  std::ranges::nth_element(faces[axis], middle);
  std::array sides{region, region};
  sides[0].hi[axis] = sides[1].lo[axis] = *middle;
  return sides;
}

void visit_topmost(const Box& region, const std::vector<Box>& boxes, const std::vector<int>& candidates,
                   const std::function<void(const Box&, int)>& visit) {
  std::vector<int> seen;
  for (const int i : candidates) {
    const Box common = intersect(boxes[i], region);
    if (!common.empty()) seen.push_back(i);
    if (common == region) break;
  }
  if (seen.size() == 1) visit(intersect(boxes[seen.front()], region), seen.front());
  if (seen.size() <= 1) return;
  for (const Box& side : cut_among(region, boxes, seen)) visit_topmost(side, boxes, seen, visit);
}

}  // namespace

std::vector<Box> joined(std::vector<Box> boxes) {
  for (int axis = 0; axis < 3; ++axis) join_along(axis, boxes);
  std::ranges::sort(boxes, {}, [](const Box& box) { return std::tie(box.lo[2], box.lo[1], box.lo[0], box.hi); });
  return boxes;
}

std::vector<Coverage> simplified(std::vector<Coverage> parts) {
  std::map<int, std::vector<Box>, std::greater<>> by_level;
  for (const Coverage& part : std::exchange(parts, {})) {
    if (!part.box.empty()) by_level[part.level].push_back(part.box);
  }
  for (auto& [level, boxes] : by_level) {
    for (const Box& box : joined(std::move(boxes))) parts.push_back({box, level});
  }
  const BoxIndex index(boxes_of(parts));
  std::vector<Coverage> needed;
  for (const Coverage& part : parts) {
    const auto adds_all = [&](int i) {
      return parts[i] != part && parts[i].level >= part.level && parts[i].box.contains(part.box);
    };
    const Box corner{part.box.lo, {part.box.lo[0] + 1, part.box.lo[1] + 1, part.box.lo[2] + 1}};
    if (std::ranges::none_of(index.meeting(corner), adds_all)) needed.push_back(part);
  }
  return needed;
}

void for_each_topmost(const Box& region, const std::vector<Box>& boxes,
                      const std::function<void(const Box&, int)>& visit) {
  std::vector<int> all(boxes.size());
  std::iota(all.begin(), all.end(), 0);
  visit_topmost(region, boxes, all, visit);
}

std::int64_t count_samples(const Template& bits, std::vector<Coverage> parts) {
  std::ranges::stable_sort(parts, std::greater{}, &Coverage::level);
  std::int64_t count = 0;
  for_each_topmost({{}, bits.extent()}, boxes_of(parts),
                   [&](const Box& piece, int i) { count += lattice_in(piece, bits.stride(parts[i].level)).volume(); });
  return count;
}

}  // namespace idx
