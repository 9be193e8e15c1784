#include "write/plan/patches.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "format/coverage.hpp"
#include "idx/error.hpp"
#include "write/plan/refinement.hpp"

namespace idx {
namespace {

std::string describe(const Patch& patch, const Header& header) {
  const std::string level = header.refinement_ratios.empty() ? "" : " on level " + std::to_string(patch.refinement);
  return "the patch " + to_string(cells_covering(patch.box, cell_size(header, patch.refinement))) + level +
         " of rank " + std::to_string(patch.rank);
}

/// A box within `box` that none of the disjoint `covers` meets. There must be one.
Box find_hole(Box box, const std::vector<Box>& covers) {
  const auto is_covered = [&](const Box& part) {
    std::int64_t covered = 0;
    for (const Box& cover : covers) covered += intersect(cover, part).volume();
    return covered == part.volume();
  };
  // Cuts the box at the faces of each cover that meets it, and keeps a side that has a hole.
  for (const Box& cover : covers) {
    for (int face = 0; face < 6 && !intersect(cover, box).empty(); ++face) {
      const int axis = face / 2;
      const std::int64_t cut = face % 2 == 0 ? cover.lo[axis] : cover.hi[axis];
      if (cut <= box.lo[axis] || cut >= box.hi[axis]) continue;
      Box below = box;
      below.hi[axis] = cut;
      if (is_covered(below)) {
        box.lo[axis] = cut;
      } else {
        box = below;
      }
    }
  }
  return box;
}

}  // namespace

Patches::Patches(std::vector<Patch> all) : all_(std::move(all)), index_(boxes_of(all_)) {}

std::vector<int> Patches::holding(const Lattice& samples) const {
  std::vector<int> found = index_.meeting(samples.bounds());
  std::erase_if(found, [&](int patch) { return intersect(samples, all_[patch].box).empty(); });
  return found;
}

void check_no_overlap(const std::vector<Patch>& patches, const Header& header) {
  std::map<std::pair<int, int>, std::vector<Patch>> layers;
  for (const Patch& patch : patches) {
    if (!patch.box.empty()) layers[{patch.field, patch.refinement}].push_back(patch);
  }
  for (const auto& [key, layer] : layers) {
    const BoxIndex index(boxes_of(layer));
    for (int one = 0; one < std::ssize(layer); ++one) {
      for (const int other : index.meeting(layer[one].box)) {
        if (other == one) continue;
        throw Error(ErrorCode::invalid_argument, "field " + in_quotes(header.fields[key.first].field.name) + ": " +
                                                     describe(layer[one], header) + " overlaps " +
                                                     describe(layer[other], header) +
                                                     "; put each sample once, and declare ghost cells in the layout");
      }
    }
  }
}

void check_coverage(const std::vector<Patch>& patches, const Box& domain, const std::vector<int>& fields,
                    const Header& header) {
  // Fields that are put on the finest level alone need no other.
  std::map<int, std::vector<Patch>> coarsest;
  for (const Patch& patch : patches) {
    if (patch.box.empty()) continue;
    std::vector<Patch>& layer = coarsest[patch.field];
    if (!layer.empty() && patch.refinement < layer.front().refinement) layer.clear();
    if (layer.empty() || patch.refinement == layer.front().refinement) layer.push_back(patch);
  }
  for (const int field : fields) {
    const std::vector<Patch>& layer = coarsest[field];
    std::int64_t covered = 0;
    for (const Patch& patch : layer) covered += patch.box.volume();
    if (covered == domain.volume()) continue;
    const Box hole = cells_covering(find_hole(domain, boxes_of(layer)), cell_size(header, 0));
    throw Error(ErrorCode::invalid_argument,
                "field " + in_quotes(header.fields[field].field.name) + ": no rank put the box " + to_string(hole) +
                    (header.refinement_ratios.empty() ? "; the patches" : " on level 0; that level's patches") +
                    " must cover the grid");
  }
}

}  // namespace idx
