#include "sparse_model.hpp"

#include <algorithm>
#include <bit>

namespace idx::test {

double cell_value(int refinement, const Index3& cell, int component) {
  std::uint64_t hash = (cell[0] * 73856093) ^ (cell[1] * 19349663) ^ (cell[2] * 83492791);
  hash = (hash + 1 + 977 * refinement + 31 * component) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 >> 20;
  return static_cast<double>(hash % 1500 == 0 ? 101 + hash / 1500 % 20 : hash / 1500 % 101);
}

Index3 cell_size_of(const std::vector<Index3>& ratios, int refinement) {
  Index3 size{1, 1, 1};
  for (std::size_t level = refinement; level < ratios.size(); ++level) {
    for (int axis = 0; axis < 3; ++axis) size[axis] *= ratios[level][axis];
  }
  return size;
}

Index3 round_down(Index3 at, const Index3& stride) {
  for (int axis = 0; axis < 3; ++axis) at[axis] -= at[axis] % stride[axis];
  return at;
}

Model::Model(const WriterSetup& setup, const std::vector<ModelPatch>& patches) : refinements_(setup.size, -1) {
  for (int level = 0; level <= std::ssize(setup.refinement_ratios); ++level)
    cell_sizes_.push_back(cell_size_of(setup.refinement_ratios, level));
  for (const ModelPatch& patch : patches) {
    Box box = patch.box;
    for (int axis = 0; axis < 3; ++axis) {
      box.lo[axis] *= cell_sizes_[patch.refinement][axis];
      box.hi[axis] *= cell_sizes_[patch.refinement][axis];
    }
    for_each_position(intersect(box, {{}, setup.size}), [&](const Index3& at) { refinements_[at] = patch.refinement; });
  }
}

double Model::value(const Index3& at, int component) const {
  const Index3& size = cell_sizes_[refinements_[at]];
  return cell_value(refinements_[at], {at[0] / size[0], at[1] / size[1], at[2] / size[2]}, component);
}

Grid<int> Model::wanted_levels(const Description& description, const Resolution& resolution, int digits) const {
  const Template& bits = description.bits;
  const auto level_after = [&](int dropped) { return std::max(0, bits.finest_level() - dropped); };
  Grid<int> levels(description.box.hi, level_after(resolution.drop_levels));
  const auto want = [&](Box box, int level) {
    box = intersect(box, description.box);
    box.lo = round_down(box.lo, bits.stride(level));
    for_each_position(box, [&](const Index3& at) { levels[at] = std::max(levels[at], level); });
  };
  for (const Region& region : resolution.regions) want(region.box, level_after(region.drop_levels));
  const Index3 cell = bits.stride(std::max(digits, bits.finest_level() - description.bits_per_block));
  for (const ValueRule& rule : resolution.rules) {
    for_each_position(description.box, [&](const Index3& at) {
      if (value(at, 0) < rule.values.min || value(at, 0) > rule.values.max) return;
      const Index3 lo = round_down(at, cell);
      want({lo, {lo[0] + cell[0], lo[1] + cell[1], lo[2] + cell[2]}}, level_after(rule.drop_levels));
    });
  }
  return levels;
}

Model::Stored Model::stored(const Description& description, const Resolution& resolution,
                            std::int64_t partitions) const {
  const int digits = std::countr_zero(static_cast<std::uint64_t>(partitions));
  const Grid<int> levels = wanted_levels(description, resolution, digits);
  Stored stored{.blocks = {0}};
  for_each_position(description.box, [&](const Index3& at) {
    if (!is_given(at)) return;
    const std::uint64_t address = description.bits.hz_address(at);
    const auto level = static_cast<int>(std::bit_width(address));
    stored.wanted_samples += level <= levels[at] ? 1 : 0;
    // Each partition stores its first block.
    if (level > std::max(levels[at], digits + description.bits_per_block)) return;
    for (std::uint64_t block = address >> description.bits_per_block; stored.blocks.insert(block).second;) block /= 2;
  });
  return stored;
}

}  // namespace idx::test
