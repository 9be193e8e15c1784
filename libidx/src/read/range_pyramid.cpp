#include "read/range_pyramid.hpp"

#include "format/stored_blocks.hpp"
#include "read/step_reader.hpp"

namespace idx {
namespace {

constexpr std::int64_t least_share_of_box = 64;

}  // namespace

std::unique_ptr<RangePyramid> StepReader::pyramid(int /*field*/, int /*component*/) { return nullptr; }

std::shared_ptr<const RangePage> RangePyramid::page(const PageLocation& location, int depth) const {
  return setup_.cache->find_or_make({location.file, location.offset, setup_.channel}, [&] {
    const int entry_depth = setup_.shape.entry_depth(depth);
    const std::size_t leaves = std::size_t{1} << (entry_depth - depth);
    const bool with_pages = entry_depth < setup_.shape.cell_depth;
    auto loaded = std::make_shared<RangePage>(
        RangePage{std::vector<RegionRange>(2 * leaves), std::vector<PageLocation>(with_pages ? leaves : 0)});
    for (const PageEntry& entry : decode_entries(setup_.read_page(location), setup_.channels, with_pages)) {
      loaded->tree[leaves + entry.node % leaves] = entry.channels[setup_.channel];
      if (with_pages) loaded->pages[entry.node % leaves] = entry.page;
    }
    for (std::size_t i = 2 * leaves - 1; i > 1; --i) include(loaded->tree[i / 2], loaded->tree[i]);
    return loaded;
  });
}

RangePyramid::Node RangePyramid::root() const {
  auto first = page(setup_.root, 0);
  return {.box = {{}, setup_.bits.extent()}, .bounds = first->tree[1], .page = first};
}

bool RangePyramid::is_cell(const Node& node) const {
  const std::size_t leaves = node.page->tree.size() / 2;
  return node.depth == setup_.shape.cell_depth ||
         (node.index >= leaves && node.page->pages[node.index - leaves].size == 0);
}

std::vector<RangePyramid::Node> RangePyramid::children(Node node) const {
  if (const std::size_t leaves = node.page->tree.size() / 2; node.index >= leaves) {
    node.page = page(node.page->pages[node.index - leaves], node.depth);
    node.index = 1;
  }
  std::vector<Node> result;
  std::size_t index = 2 * node.index;
  for (const Box& half : child_boxes(setup_.bits, node.depth, node.box)) {
    const RegionRange& bounds = node.page->tree[index];
    if (!bounds.range.empty() || bounds.has_nan) result.push_back({node.depth + 1, half, bounds, node.page, index});
    ++index;
  }
  return result;
}

RegionRange RangePyramid::bounds(const Box& box) const {
  RegionRange result;
  const std::int64_t small = intersect(box, {{}, setup_.bits.extent()}).volume() / least_share_of_box;
  for (std::vector<Node> pending{root()}; !pending.empty();) {
    const Node node = std::move(pending.back());
    pending.pop_back();
    if (intersect(node.box, box).empty()) continue;
    if (is_cell(node) || node.box.volume() <= small || box.contains(node.box)) {
      include(result, node.bounds);
    } else {
      for (Node& child : children(node)) pending.push_back(std::move(child));
    }
  }
  return result;
}

}  // namespace idx
