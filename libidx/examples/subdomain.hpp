#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "idx/box.hpp"

namespace demo {

/// One rank's share of a periodic grid. Its arrays have one layer of ghost cells on every side, and x runs fastest.
class Subdomain {
 public:
  /// Collective. Where an axis has fewer cells than ranks, the spare ranks get an empty box.
  Subdomain(MPI_Comm ranks, const idx::Index3& grid_size);
  ~Subdomain();
  Subdomain(const Subdomain&) = delete;
  Subdomain& operator=(const Subdomain&) = delete;

  const idx::Index3& grid_size() const { return grid_size_; }
  const idx::Box& box() const { return box_; }

  std::size_t array_size() const { return static_cast<std::size_t>(pitch_[2] * (box_.size()[2] + 2)); }
  /// The distance in an array between neighbours on each axis.
  const idx::Index3& pitch() const { return pitch_; }
  /// Where a cell of the grid lies in an array.
  std::int64_t offset(const idx::Index3& cell) const;

  /// Collective. Fills the ghost cells on the six faces of each array.
  void exchange_ghosts(std::initializer_list<float*> arrays) const;

 private:
  void describe_faces();

  idx::Index3 grid_size_;
  idx::Box box_{};
  idx::Index3 pitch_{};
  MPI_Comm ranks_ = MPI_COMM_NULL;
  std::array<MPI_Datatype, 3> faces_{};  ///< A layer of cells across each axis.
};

}  // namespace demo
