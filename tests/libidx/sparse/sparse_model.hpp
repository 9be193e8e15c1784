#pragma once

// What a sparse step should hold, worked out sample by sample.

#include <set>
#include <vector>

#include "idx/writer.hpp"

namespace idx::test {

template <class Visit>
void for_each_position(const Box& box, const Visit& visit) {
  for (Index3 at = box.lo; at[2] < box.hi[2]; ++at[2]) {
    for (at[1] = box.lo[1]; at[1] < box.hi[1]; ++at[1]) {
      for (at[0] = box.lo[0]; at[0] < box.hi[0]; ++at[0]) visit(at);
    }
  }
}

/// A value for each position of a grid.
template <class T>
struct Grid {
  Grid(const Index3& grid_size, T value) : size(grid_size), values(Box{{}, size}.volume(), value) {}

  std::size_t index(const Index3& at) const { return at[0] + size[0] * (at[1] + size[1] * at[2]); }
  T& operator[](const Index3& at) { return values[index(at)]; }
  const T& operator[](const Index3& at) const { return values[index(at)]; }

  Index3 size;
  std::vector<T> values;
};

struct ModelPatch {
  int refinement = 0;
  Box box;  ///< In the cells of its level.
  int rank = 0;
};

/// Whole numbers from 0 to 120. Those above 100 are rare.
double cell_value(int refinement, const Index3& cell, int component);

Index3 cell_size_of(const std::vector<Index3>& ratios, int refinement);
Index3 round_down(Index3 at, const Index3& stride);

class Model {
 public:
  /// The patches are coarse to fine.
  Model(const WriterSetup& setup, const std::vector<ModelPatch>& patches);

  bool is_given(const Index3& at) const { return refinements_[at] >= 0; }
  /// Of the finest cell that covers the position.
  double value(const Index3& at, int component) const;

  struct Stored {
    std::set<std::uint64_t> blocks;
    std::int64_t wanted_samples = 0;
  };
  /// For data that is not refined, and rules that look at component 0.
  Stored stored(const Description& description, const Resolution& resolution, std::int64_t partitions) const;

 private:
  Grid<int> wanted_levels(const Description& description, const Resolution& resolution, int digits) const;

  std::vector<Index3> cell_sizes_;
  Grid<int> refinements_;  ///< -1 in a gap.
};

}  // namespace idx::test
