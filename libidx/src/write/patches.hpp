#pragma once

#include <vector>

#include "core/box_index.hpp"
#include "format/header.hpp"

namespace idx {

/// A box of one field that a rank has handed over.
struct Patch {
  Box box;
  int field = 0;  ///< Its index in the header.
  int rank = 0;

  bool operator==(const Patch&) const = default;
};

/// The patches of all ranks, in the order of the ranks, ready to be searched.
class Patches {
 public:
  explicit Patches(std::vector<Patch> all);

  const std::vector<Patch>& all() const { return all_; }
  const Patch& operator[](int index) const { return all_[index]; }
  /// The fields that have a patch, in rising order.
  const std::vector<int>& fields() const { return fields_; }
  /// The indices of the patches, of any field, that hold any of `samples`. In rising order.
  std::vector<int> holding(const Lattice& samples) const;

 private:
  std::vector<Patch> all_;
  std::vector<int> fields_;
  BoxIndex index_;
};

/// Throws if one of `rank`'s patches overlaps another patch of its field.
void check_no_overlap(const Patches& patches, int rank, const std::vector<StoredField>& fields);
/// Throws, naming a box, unless patches that do not overlap cover `domain` for each field that has any.
void check_coverage(const Patches& patches, const Box& domain, const std::vector<StoredField>& fields);

}  // namespace idx
