#include "command/pieces.hpp"

#include <algorithm>
#include <bit>

namespace idx::command {

Index3 piece_shape(const Index3& count, std::int64_t most_samples) {
  Index3 shape = count;
  for (std::int64_t least = 64; least >= 1; least /= 2) {
    for (int axis = 2; axis >= 0; --axis) {
      const std::int64_t fitting = most_samples / (Box{{}, shape}.volume() / shape[axis]);
      if (fitting >= shape[axis]) return shape;
      const auto aligned = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(fitting)));
      shape[axis] = std::min(shape[axis], std::max(least, aligned));
    }
  }
  return shape;
}

void for_each_cut(const Box& box, const Index3& shape, const std::function<void(const Box&)>& visit) {
  const auto next = [&](int axis, std::int64_t at) {
    return std::min(box.hi[axis], (at / shape[axis] + 1) * shape[axis]);
  };
  for (std::int64_t z = box.lo[2]; z < box.hi[2]; z = next(2, z)) {
    for (std::int64_t y = box.lo[1]; y < box.hi[1]; y = next(1, y)) {
      for (std::int64_t x = box.lo[0]; x < box.hi[0]; x = next(0, x))
        visit({{x, y, z}, {next(0, x), next(1, y), next(2, z)}});
    }
  }
}

void for_each_piece(const Lattice& whole, const Index3& shape, const std::function<void(const Box&)>& visit) {
  // The samples as they lie among the cuts. An axis that fits into one piece is not cut.
  Box placed;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t remainder = whole.first[axis] / whole.stride[axis] % shape[axis];
    if (shape[axis] != whole.count[axis]) placed.lo[axis] = (remainder + shape[axis]) % shape[axis];
    placed.hi[axis] = placed.lo[axis] + whole.count[axis];
  }
  for_each_cut(placed, shape, [&](Box piece) {
    for (int axis = 0; axis < 3; ++axis) {
      piece.lo[axis] -= placed.lo[axis];
      piece.hi[axis] -= placed.lo[axis];
    }
    visit(piece);
  });
}

void for_each_run(const Index3& count, const Box& piece,
                  const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& visit) {
  const Index3 size = piece.size();
  std::int64_t length = size[0];
  if (size[0] == count[0]) length *= size[1] == count[1] ? size[1] * size[2] : size[1];
  const std::int64_t volume = piece.volume();
  for (std::int64_t done = 0; done < volume; done += length) {
    const std::int64_t y = piece.lo[1] + done / size[0] % size[1];
    const std::int64_t z = piece.lo[2] + done / size[0] / size[1];
    visit((z * count[1] + y) * count[0] + piece.lo[0], done, length);
  }
}

}  // namespace idx::command
