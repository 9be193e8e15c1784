#include "idx/box.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "idx/error.hpp"

namespace idx {

std::int64_t Box::volume() const {
  if (empty()) return 0;
  std::int64_t product = 1;
  for (int axis = 0; axis < 3; ++axis) {
    std::int64_t length = 0;
    if (__builtin_sub_overflow(hi[axis], lo[axis], &length) || __builtin_mul_overflow(product, length, &product)) {
      throw Error(ErrorCode::invalid_argument, "the box " + to_string(*this) + " has too many samples to count");
    }
  }
  return product;
}

bool Box::contains(const Index3& position) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (position[axis] < lo[axis] || position[axis] >= hi[axis]) return false;
  }
  return true;
}

bool Box::contains(const Box& other) const { return other.empty() || intersect(*this, other) == other; }

Box Lattice::bounds() const {
  Box box{first, first};
  if (empty()) return box;
  for (int axis = 0; axis < 3; ++axis) box.hi[axis] += (count[axis] - 1) * stride[axis] + 1;
  return box;
}

Box intersect(const Box& a, const Box& b) {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.lo[axis] = std::max(a.lo[axis], b.lo[axis]);
    box.hi[axis] = std::max(box.lo[axis], std::min(a.hi[axis], b.hi[axis]));
  }
  return box;
}

Box enclose(Box a, const Box& b) {
  for (int axis = 0; axis < 3; ++axis) {
    a.lo[axis] = std::min(a.lo[axis], b.lo[axis]);
    a.hi[axis] = std::max(a.hi[axis], b.hi[axis]);
  }
  return a;
}

Lattice intersect(const Lattice& lattice, const Box& box) {
  Lattice result = lattice;
  for (int axis = 0; axis < 3; ++axis) {
    const auto samples_before = [&](std::int64_t limit) {
      const std::int64_t count = divide_up(limit - lattice.first[axis], lattice.stride[axis]);
      return std::max<std::int64_t>(0, std::min(count, lattice.count[axis]));
    };
    const std::int64_t skipped = samples_before(box.lo[axis]);
    result.first[axis] += skipped * lattice.stride[axis];
    result.count[axis] = std::max<std::int64_t>(0, samples_before(box.hi[axis]) - skipped);
  }
  return result;
}

Lattice part_of(const Lattice& samples, const Box& place) {
  Lattice part{.stride = samples.stride, .count = place.size()};
  for (int axis = 0; axis < 3; ++axis) part.first[axis] = samples.first[axis] + place.lo[axis] * samples.stride[axis];
  return part;
}

Lattice lattice_in(const Box& box, const Index3& stride) {
  Lattice lattice{.stride = stride};
  for (int axis = 0; axis < 3; ++axis) {
    if (stride[axis] < 1) {
      throw Error(ErrorCode::invalid_argument, "the stride " + to_string(stride) + " must be positive on every axis");
    }
    const std::int64_t first = divide_up(box.lo[axis], stride[axis]);
    if (__builtin_mul_overflow(first, stride[axis], &lattice.first[axis]) ||
        __builtin_sub_overflow(divide_up(box.hi[axis], stride[axis]), first, &lattice.count[axis])) {
      throw Error(ErrorCode::invalid_argument, "the box " + to_string(box) + " is too large");
    }
    lattice.count[axis] = std::max<std::int64_t>(0, lattice.count[axis]);
  }
  return lattice;
}

std::string to_string(const Index3& index) {
  return std::to_string(index[0]) + "," + std::to_string(index[1]) + "," + std::to_string(index[2]);
}

std::string to_string(const Box& box) { return to_string(box.lo) + "," + to_string(box.hi); }

}  // namespace idx
