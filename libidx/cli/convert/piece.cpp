#include "convert/piece.hpp"

#include <algorithm>
#include <utility>

#include "convert/plain_file.hpp"

namespace idx::cli {

Index3 piece_shape(const Variable& variable, const Index3& chunk, std::int64_t most_samples) {
  const Index3& size = variable.size;
  Index3 shape{std::min(chunk[0], size[0]), std::min(chunk[1], size[1]), std::min(chunk[2], size[2])};
  for (bool for_reads = true;; for_reads = !for_reads) {
    const AxisOrder& order = for_reads ? variable.order : interleaved_x_fastest;
    const auto* axis = std::find_if(order.data(), order.data() + order.size(),
                                    [&](int one) { return one != component_axis && shape[one] < size[one]; });
    if (axis == order.data() + order.size()) return shape;
    Index3 grown = shape;
    grown[*axis] = std::min(size[*axis], 2 * shape[*axis]);
    if (Box{{}, grown}.volume() > most_samples) return shape;
    shape = grown;
  }
}

Box flipped(Box box, const Index3& size, const Flips& flips) {
  for (int axis = 0; axis < 3; ++axis) {
    if (flips[axis]) box.lo[axis] = size[axis] - std::exchange(box.hi[axis], size[axis] - box.lo[axis]);
  }
  return box;
}

Piece::Piece(const Variable& variable, const Box& box, const Flips& flips)
    : box_(box),
      flips_(flips),
      value_bytes_(static_cast<std::int64_t>(size_of(variable.field.type))),
      components_(variable.field.components) {
  std::int64_t step = value_bytes_;
  for (const int axis : variable.order) {
    steps_.at(axis) = step;
    step *= axis == component_axis ? components_ : box.size()[axis];
  }
}

bool Piece::is_plain() const {
  std::int64_t step = value_bytes_;
  for (const int axis : interleaved_x_fastest) {
    const bool is_space = axis != component_axis;
    const std::int64_t length = is_space ? box_.size()[axis] : components_;
    if (length > 1 && (steps_.at(axis) != step || (is_space && flips_.at(axis)))) return false;
    step *= length;
  }
  return true;
}

std::span<const std::byte> Piece::in_plain_order(const std::byte* stored, const Box& part, Bytes& buffer) const {
  const std::int64_t sample_bytes = value_bytes_ * components_;
  if (part == box_ && is_plain()) return {stored, static_cast<std::size_t>(part.volume() * sample_bytes)};
  Index3 steps{};
  for (int axis = 0; axis < 3; ++axis) {
    stored += ((flips_[axis] ? part.hi[axis] - 1 : part.lo[axis]) - box_.lo[axis]) * steps_[axis];
    steps[axis] = flips_[axis] ? -steps_[axis] : steps_[axis];
  }
  buffer.resize(part.volume() * sample_bytes);
  const std::int64_t run_bytes = steps_[component_axis] == value_bytes_ ? sample_bytes : value_bytes_;
  for (std::int64_t run = 0; run * run_bytes < sample_bytes; ++run) {
    gather(stored + run * steps_[component_axis], steps, part.size(), run_bytes, &buffer[run * run_bytes],
           sample_bytes);
  }
  return buffer;
}

}  // namespace idx::cli
