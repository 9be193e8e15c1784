#include "format/stored_blocks.hpp"

#include <algorithm>

#include "format/coverage.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

constexpr std::size_t most_nodes = std::size_t{1} << 27;

/// Whether a box has samples on the levels above `coarse` and up to `fine`.
bool has_samples_between(const Box& box, const Index3& coarse, const Index3& fine) {
  bool more = false;
  for (int axis = 0; axis < 3; ++axis) {
    // The strides are powers of two.
    const auto first_multiple = [&](std::int64_t stride) { return (box.lo[axis] + stride - 1) & -stride; };
    const std::int64_t first = first_multiple(fine[axis]);
    if (first >= box.hi[axis]) return false;
    more = more || first != first_multiple(coarse[axis]) ||
           (coarse[axis] > fine[axis] && first + fine[axis] < box.hi[axis]);
  }
  return more;
}

}  // namespace

std::array<Box, 2> child_boxes(const Template& bits, int depth, const Box& box) {
  const int axis = bits.axis(depth + 1);
  std::array children{box, box};
  children[0].hi[axis] = children[1].lo[axis] = std::min(box.hi[axis], box.lo[axis] + bits.stride(depth + 1)[axis]);
  return children;
}

StoredBlocks::StoredBlocks(Blocking blocking, const Box& root, int depth, const std::vector<Coverage>& wanted,
                           bool partial)
    : blocking_(std::move(blocking)), root_(root), depth_(depth), nodes_(1) {
  const Node top = build(root, depth, wanted);
  nodes_.front() = top;
  if (!partial) return;
  given_ = boxes_of(wanted);
  given_index_.emplace(given_);
}

StoredBlocks::Node StoredBlocks::build(const Box& box, int depth, const std::vector<Coverage>& wanted) {
  const Template& bits = blocking_.bits();
  Node node{.level = depth + blocking_.bits_per_block()};
  const Index3 stride = bits.stride(node.level);
  std::vector<Coverage> finer;
  int everywhere = node.level;
  for (const Coverage& part : wanted) {
    const Box common = intersect(part.box, box);
    if (part.level < everywhere || !has_samples_between(common, stride, bits.stride(part.level))) continue;
    finer.push_back({common, part.level});
    if (common == box) everywhere = part.level;
    node.level = std::max(node.level, part.level);
  }
  if (node.level == everywhere) return node;

  if (nodes_.size() > most_nodes) throw Error(ErrorCode::unsupported, "the regions touch too many blocks");
  const auto first = static_cast<std::int32_t>(nodes_.size());
  nodes_.resize(nodes_.size() + 2);
  const std::array<Box, 2> halves = child_boxes(bits, depth, box);
  const Node lower = build(halves[0], depth + 1, finer);
  const Node upper = build(halves[1], depth + 1, finer);
  if (lower.children == 0 && upper.children == 0 && (lower.level == upper.level || halves[1].empty())) {
    nodes_.resize(first);
    return lower;
  }
  nodes_[first] = lower;
  nodes_[first + 1] = upper;
  return {first, std::max(lower.level, upper.level)};
}

int StoredBlocks::level_at(const Index3& position) const {
  const Template& bits = blocking_.bits();
  Node node = nodes_.front();
  for (int depth = depth_ + 1; node.children != 0; ++depth) {
    const int axis = bits.axis(depth);
    node = nodes_[node.children + ((position[axis] & bits.stride(depth)[axis]) != 0 ? 1 : 0)];
  }
  return node.level;
}

void StoredBlocks::walk(const Node& node, const Box& box, int depth, const Box& within,
                        const std::function<bool(const Zone&, bool)>& enter) const {
  if (intersect(box, within).empty() || !enter({box, depth, node.level}, node.children == 0)) return;
  int child = node.children;
  for (const Box& half : child_boxes(blocking_.bits(), depth, box))
    walk(nodes_[child++], half, depth + 1, within, enter);
}

void StoredBlocks::for_each_zone(const Box& box, const std::function<void(const Zone&)>& visit) const {
  walk(nodes_.front(), root_, depth_, box, [&](const Zone& zone, bool is_leaf) {
    if (is_leaf) visit(zone);
    return !is_leaf;
  });
}

std::vector<Box> StoredBlocks::boxes_on(int level, const Box& box) const {
  std::vector<Box> boxes;
  walk(nodes_.front(), root_, depth_, box, [&](const Zone& node, bool is_leaf) {
    if (node.level < level) return false;
    if (!is_leaf && node.depth + blocking_.bits_per_block() + 1 < level) return true;
    boxes.push_back(intersect(node.box, box));
    return false;
  });
  return joined(std::move(boxes));
}

std::vector<Box> StoredBlocks::given_in(const Box& box) const {
  if (!given_index_) return {box};
  std::vector<Box> boxes;
  for (const int i : given_index_->meeting(box)) boxes.push_back(intersect(given_[i], box));
  return boxes;
}

}  // namespace idx
