#include "subdomain.hpp"

#include <algorithm>
#include <vector>

namespace demo {
namespace {

/// The most ranks go to the longest axis, and among equals to z and y, whose faces are whole rows in memory.
std::array<int, 3> ranks_per_axis(int ranks, const idx::Index3& size) {
  std::array<int, 3> axes{2, 1, 0};
  std::ranges::stable_sort(axes, [&](int a, int b) { return size[a] > size[b]; });
  std::array<int, 3> factors{0, size[axes[1]] == 1 ? 1 : 0, size[axes[2]] == 1 ? 1 : 0};
  MPI_Dims_create(ranks, 3, factors.data());
  std::array<int, 3> counts{};
  for (int i = 0; i < 3; ++i) counts[axes[i]] = static_cast<int>(std::min<std::int64_t>(factors[i], size[axes[i]]));
  return counts;
}

}  // namespace

Subdomain::Subdomain(MPI_Comm ranks, const idx::Index3& grid_size) : grid_size_(grid_size) {
  int rank = 0;
  int rank_count = 0;
  MPI_Comm_rank(ranks, &rank);
  MPI_Comm_size(ranks, &rank_count);
  const std::array<int, 3> counts = ranks_per_axis(rank_count, grid_size);
  const std::array<int, 3> periodic{1, 1, 1};
  MPI_Cart_create(ranks, 3, counts.data(), periodic.data(), 0, &ranks_);
  if (ranks_ != MPI_COMM_NULL) {
    std::array<int, 3> place{};
    MPI_Cart_coords(ranks_, rank, 3, place.data());
    for (int axis = 0; axis < 3; ++axis) {
      box_.lo[axis] = grid_size[axis] * place[axis] / counts[axis];
      box_.hi[axis] = grid_size[axis] * (place[axis] + 1) / counts[axis];
    }
    describe_faces();
  }
  const idx::Index3 size = box_.size();
  pitch_ = {1, size[0] + 2, (size[0] + 2) * (size[1] + 2)};
}

Subdomain::~Subdomain() {
  if (ranks_ == MPI_COMM_NULL) return;
  for (MPI_Datatype& face : faces_) MPI_Type_free(&face);
  MPI_Comm_free(&ranks_);
}

void Subdomain::describe_faces() {
  std::array<int, 3> cells{};
  std::array<int, 3> with_ghosts{};
  for (int axis = 0; axis < 3; ++axis) {
    cells[axis] = static_cast<int>(box_.size()[axis]);
    with_ghosts[axis] = cells[axis] + 2;
  }
  for (int axis = 0; axis < 3; ++axis) {
    std::array<int, 3> layer = cells;
    std::array<int, 3> start{1, 1, 1};
    layer[axis] = 1;
    start[axis] = 0;
    MPI_Type_create_subarray(3, with_ghosts.data(), layer.data(), start.data(), MPI_ORDER_FORTRAN, MPI_FLOAT,
                             &faces_[axis]);
    MPI_Type_commit(&faces_[axis]);
  }
}

std::int64_t Subdomain::offset(const idx::Index3& cell) const {
  std::int64_t sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum += (cell[axis] - box_.lo[axis] + 1) * pitch_[axis];
  return sum;
}

void Subdomain::exchange_ghosts(std::initializer_list<float*> arrays) const {
  if (ranks_ == MPI_COMM_NULL) return;
  std::vector<MPI_Request> requests;
  for (float* array : arrays) {
    for (int axis = 0; axis < 3; ++axis) {
      // One rank can be several neighbours at once. Its messages still match, as all ranks post them in one order.
      const auto pass = [&](std::int64_t sent_layer, int to, std::int64_t ghost_layer, int from) {
        MPI_Irecv(array + ghost_layer * pitch_[axis], 1, faces_[axis], from, 0, ranks_, &requests.emplace_back());
        MPI_Isend(array + sent_layer * pitch_[axis], 1, faces_[axis], to, 0, ranks_, &requests.emplace_back());
      };
      int below = 0;
      int above = 0;
      MPI_Cart_shift(ranks_, axis, 1, &below, &above);
      const std::int64_t last = box_.size()[axis];
      pass(last, above, 0, below);
      pass(1, below, last + 1, above);
    }
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

}  // namespace demo
