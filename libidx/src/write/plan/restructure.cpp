#include "write/plan/restructure.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace idx {
namespace {

Index3 box_size(const Patches& patches, Restructure mode) {
  Index3 size{};
  for (const Patch& patch : patches.all()) {
    for (int axis = 0; axis < 3; ++axis) size[axis] = std::max(size[axis], patch.box.size()[axis]);
  }
  for (std::int64_t& edge : size) edge = power_of_two(log2_up(edge) + (mode == Restructure::expanded ? 1 : 0));
  return size;
}

class Regrouper {
 public:
  Regrouper(const Header& header, const Budget& budget) : header_(header), budget_(budget) {}

  /// `parts` are of one field, and together make the box.
  void add(const Box& box, const std::vector<Patch>& parts) {
    const Tile tile{.field = parts.front().field, .samples = lattice_in(box), .block_shape = box.size()};
    const auto bytes = static_cast<std::int64_t>(bytes_of(tile, header_));
    const std::optional<int> owner = parts.size() > 1 ? owner_of(parts) : std::nullopt;
    if (!owner || used_[*owner] + bytes > budget_.box_bytes || bytes / box.size()[2] > budget_.round_bytes) {
      result_.patches.insert(result_.patches.end(), parts.begin(), parts.end());
      return;
    }
    std::vector<Tile>& boxes = result_.boxes[*owner];
    result_.patches.push_back({box, tile.field, *owner, -1 - static_cast<int>(boxes.size()), 1});
    boxes.push_back(tile);
    boxes.back().offset = used_[*owner];
    used_[*owner] += bytes;
  }

  Restructuring finish() {
    std::ranges::stable_sort(result_.patches, {}, &Patch::rank);
    return std::move(result_);
  }

 private:
  /// Only a rank at home will do, since its other partitions know nothing of what its memory holds here.
  std::optional<int> owner_of(const std::vector<Patch>& parts) {
    std::map<int, std::int64_t> held;
    for (const Patch& part : parts) {
      if (part.at_home != 0) held[part.rank] += part.box.volume();
    }
    if (held.empty()) return std::nullopt;
    return std::ranges::min_element(held, {},
                                    [&](const auto& rank) { return std::pair(-rank.second, used_[rank.first]); })
        ->first;
  }

  const Header& header_;
  const Budget& budget_;
  std::map<int, std::int64_t> used_;
  Restructuring result_;
};

}  // namespace

Restructuring plan_restructuring(const Patches& patches, const Box& domain, const Header& header, Restructure mode,
                                 const Budget& budget) {
  const Index3 size = box_size(patches, mode);
  Regrouper regrouper(header, budget);
  for (Index3 at = domain.lo; at[2] < domain.hi[2]; at[2] += size[2]) {
    for (at[1] = domain.lo[1]; at[1] < domain.hi[1]; at[1] += size[1]) {
      for (at[0] = domain.lo[0]; at[0] < domain.hi[0]; at[0] += size[0]) {
        const Box box = intersect(Box{at, {at[0] + size[0], at[1] + size[1], at[2] + size[2]}}, domain);
        std::map<int, std::vector<Patch>> by_field;
        for (const int index : patches.holding(lattice_in(box))) {
          by_field[patches[index].field].emplace_back(patches[index]).box = intersect(patches[index].box, box);
        }
        for (const auto& [field, parts] : by_field) regrouper.add(box, parts);
      }
    }
  }
  return regrouper.finish();
}

std::vector<Tile> slabs_of(const std::vector<Tile>& boxes, const Header& header, std::int64_t round_bytes) {
  std::vector<Tile> slabs;
  for (const Tile& box : boxes) {
    const std::int64_t planes = box.samples.count[2];
    const std::int64_t plane_bytes = static_cast<std::int64_t>(bytes_of(box, header)) / planes;
    for (std::int64_t z = 0; z < planes; z += round_bytes / plane_bytes) {
      Tile& slab = slabs.emplace_back(box);
      slab.samples.first[2] += z;
      slab.samples.count[2] = slab.block_shape[2] = std::min(round_bytes / plane_bytes, planes - z);
      slab.offset += z * plane_bytes;
    }
  }
  return slabs;
}

}  // namespace idx
