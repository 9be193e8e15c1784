#pragma once

#include <vector>

#include "core/box_index.hpp"
#include "format/header.hpp"

namespace idx {

/// A box of one field that a rank has handed over.
struct Patch {
  Box box{};      ///< On the finest grid.
  int field = 0;  ///< Its index in the header.
  int rank = 0;
  /// Where its samples are on that rank: the number of the put, or -1 - i for the i-th restructured box.
  int source = 0;
  /// Whether the rank has more samples in this partition than in any other.
  std::int16_t at_home = 0;
  std::int16_t refinement = 0;  ///< Its AMR level.

  bool operator==(const Patch&) const = default;
};

/// The patches of one partition, in the order of the ranks, ready to be searched.
class Patches {
 public:
  explicit Patches(std::vector<Patch> all);

  const std::vector<Patch>& all() const { return all_; }
  const Patch& operator[](int index) const { return all_[index]; }
  /// The indices of the patches, of any field, that hold any of `samples`. In rising order.
  std::vector<int> holding(const Lattice& samples) const;

 private:
  std::vector<Patch> all_;
  BoxIndex index_;
};

/// Throws, naming the ranks and their boxes, if two patches of one field and refinement level overlap.
void check_no_overlap(const std::vector<Patch>& patches, const Header& header);
/// For patches that passed that check. Throws, naming a gap, unless they cover `domain` for each of `fields`.
void check_coverage(const std::vector<Patch>& patches, const Box& domain, const std::vector<int>& fields,
                    const Header& header);

}  // namespace idx
