#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/lru_cache.hpp"
#include "format/range_pages.hpp"

namespace idx {

/// One channel of a page in memory, as a complete binary tree: node 1 is the page's own, and i has 2i and 2i + 1.
struct RangePage {
  std::vector<RegionRange> tree;
  std::vector<PageLocation> pages;  ///< For each leaf of the tree.
};

/// By file, offset and channel.
using PageCache = LruCache<std::tuple<std::uint64_t, std::uint64_t, int>, const RangePage>;

/// One channel of a field's range pyramid, as a binary tree whose pages load when they are reached. Calls throw
/// ErrorCode::damaged if a page is unsound.
class RangePyramid {
 public:
  struct Node {
    int depth = 0;
    Box box;
    RegionRange bounds;
    std::shared_ptr<const RangePage> page;
    std::size_t index = 1;  ///< In the page's tree.
  };

  struct Setup {
    Template bits;
    PyramidShape shape;
    PageLocation root;
    int channels = 1;
    int channel = 0;
    /// Gives a page's bytes, checked against its checksum.
    std::function<Bytes(const PageLocation&)> read_page;
    PageCache* cache = nullptr;
  };

  explicit RangePyramid(Setup setup) : setup_(std::move(setup)) {}

  Node root() const;
  bool is_cell(const Node& node) const;
  /// Of a node that is no cell: the halves that hold samples.
  std::vector<Node> children(Node node) const;

  /// It stops at nodes that are small beside the box, so its cost does not grow with the box.
  RegionRange bounds(const Box& box) const;

 private:
  std::shared_ptr<const RangePage> page(const PageLocation& location, int depth) const;

  Setup setup_;
};

}  // namespace idx
