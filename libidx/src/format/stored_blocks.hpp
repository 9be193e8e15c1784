#pragma once

// Which blocks of a field exist.
//
// The template's first d digits cut space into the nodes of depth d, and each node is the region of one block on
// level d + B + 1. That block's parent is the block of the node above. A block exists if it, or one of its
// descendants, holds a wanted sample. So the blocks form a tree, whose leaves are zones: regions in which all levels
// up to some finest one are stored, and no other.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/box_index.hpp"
#include "format/blocking.hpp"
#include "idx/description.hpp"

namespace idx {

struct Zone {
  Box box;  ///< The part of a node that lies in the grid.
  int depth = 0;
  int level = 0;  ///< At least depth + B.
};

/// The two children of the node at `depth` of which `box` is the part in the grid. The upper one may be empty.
std::array<Box, 2> child_boxes(const Template& bits, int depth, const Box& box);

/// Its size follows the surfaces between levels, and neither the grid nor the number of blocks.
class StoredBlocks {
 public:
  /// For the node at `depth` of which `root` is the part in the grid. It has all levels up to depth + B. With
  /// `partial`, only the samples in the boxes of `wanted` are data.
  StoredBlocks(Blocking blocking, const Box& root, int depth, const std::vector<Coverage>& wanted, bool partial);

  /// The level of the zone that holds `position`.
  int level_at(const Index3& position) const;
  /// Whether the block with these samples, the coarsest of which lie on `level`, exists.
  bool has(const Lattice& samples, int level) const {
    return !samples.empty() && root_.contains(samples.first) && level <= level_at(samples.first);
  }
  int finest_level() const { return nodes_.front().level; }

  /// The zones that meet `box`, whole.
  void for_each_zone(const Box& box, const std::function<void(const Zone&)>& visit) const;
  /// Few disjoint boxes that together are where, within `box`, the blocks of `level` exist.
  std::vector<Box> boxes_on(int level, const Box& box) const;
  /// Disjoint boxes that together are `box` without the gaps of a partial step.
  std::vector<Box> given_in(const Box& box) const;

 private:
  struct Node {
    std::int32_t children = 0;  ///< The index of the first of two, or 0.
    std::int32_t level = 0;     ///< The finest within it.
  };

  Node build(const Box& box, int depth, const std::vector<Coverage>& wanted);
  /// Goes down through the nodes that meet `within`, as long as `enter` asks for their children.
  void walk(const Node& node, const Box& box, int depth, const Box& within,
            const std::function<bool(const Zone&, bool is_leaf)>& enter) const;

  Blocking blocking_;
  Box root_;
  int depth_;
  std::vector<Node> nodes_;
  std::vector<Box> given_;
  std::optional<BoxIndex> given_index_;
};

}  // namespace idx
