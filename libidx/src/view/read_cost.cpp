#include "view/read_cost.hpp"

#include <algorithm>
#include <cmath>

namespace idx {
namespace {

/// The largest power of two that divides all coordinates on each axis, with the template's extent for 0.
Index3 alignment(const Template& bits, const Lattice& samples) {
  Index3 result = samples.stride;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t only = samples.first[axis];
    if (samples.count[axis] == 1) result[axis] = only == 0 ? bits.extent()[axis] : only & -only;
  }
  return result;
}

}  // namespace

int finest_level_in(const Template& bits, const Lattice& samples) { return bits.level_for(alignment(bits, samples)); }

double read_amplification(const Description& description, const Lattice& samples) {
  const Template& bits = description.bits;
  Index3 wanted = samples.stride;
  for (int axis = 0; axis < 3; ++axis) {
    if (samples.count[axis] == 1) wanted[axis] = bits.extent()[axis];
  }
  const Index3 stored = bits.stride(bits.level_for(wanted));
  double amplification = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (samples.count[axis] > 1) amplification *= static_cast<double>(wanted[axis]) / static_cast<double>(stored[axis]);
  }
  return amplification;
}

double stored_samples_under(const Description& description, const PlannedBrick& brick, int slice_axis) {
  const Template& bits = description.bits;
  const int block_bits = description.bits_per_block;
  const Index3 aligned = alignment(bits, brick.samples);
  double blocks = 0;
  // The levels up to block_bits share block 0, which the root has read.
  for (int level = block_bits + 1; level <= brick.level; ++level) {
    // A level holds the odd multiples of its stride on its own axis, and all multiples on the other two.
    const Index3 stride = bits.stride(level);
    const int own_axis = bits.axis(level);
    if (aligned[own_axis] > stride[own_axis] || aligned[slice_axis] < stride[slice_axis]) continue;
    const Index3 block_span = bits.stride(level - 1 - block_bits);
    double share = 1;
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == slice_axis) continue;
      const std::int64_t pitch = std::max(block_span[axis], brick.samples.stride[axis]);
      share *= static_cast<double>(brick.region.size()[axis]) /
               static_cast<double>(std::min(pitch, description.box.size()[axis]));
    }
    blocks += share;
  }
  return std::ldexp(blocks, block_bits);
}

}  // namespace idx
