#include "write/patches.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

std::vector<Box> boxes_of(const std::vector<Patch>& patches) {
  std::vector<Box> boxes(patches.size());
  std::ranges::transform(patches, boxes.begin(), &Patch::box);
  return boxes;
}

std::string describe(const Patch& patch) {
  return "the patch " + to_string(patch.box) + " of rank " + std::to_string(patch.rank);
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

void check_no_overlap(const Patches& patches, const Header& header) {
  for (int one = 0; one < std::ssize(patches.all()); ++one) {
    for (const int other : patches.holding(lattice_in(patches[one].box))) {
      if (other == one || patches[other].field != patches[one].field) continue;
      throw Error(ErrorCode::invalid_argument, "field " + in_quotes(header.fields[patches[one].field].field.name) +
                                                   ": " + describe(patches[one]) + " overlaps " +
                                                   describe(patches[other]) +
                                                   "; put each sample once, and declare ghost cells in the layout");
    }
  }
}

}  // namespace

Patches::Patches(std::vector<Patch> all) : all_(std::move(all)), index_(boxes_of(all_)) {}

std::vector<int> Patches::holding(const Lattice& samples) const {
  std::vector<int> found = index_.meeting(samples.bounds());
  std::erase_if(found, [&](int patch) { return intersect(samples, all_[patch].box).empty(); });
  return found;
}

void check_coverage(const Patches& patches, const Box& domain, const std::vector<int>& fields, const Header& header) {
  check_no_overlap(patches, header);
  std::vector<std::int64_t> covered(header.fields.size());
  for (const Patch& patch : patches.all()) covered[patch.field] += patch.box.volume();
  for (const int field : fields) {
    if (covered[field] == domain.volume()) continue;
    std::vector<Box> covers;
    for (const Patch& patch : patches.all()) {
      if (patch.field == field) covers.push_back(patch.box);
    }
    throw Error(ErrorCode::invalid_argument, "field " + in_quotes(header.fields[field].field.name) +
                                                 ": no rank put the box " + to_string(find_hole(domain, covers)) +
                                                 "; the patches must cover the grid");
  }
}

}  // namespace idx
