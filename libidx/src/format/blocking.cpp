#include "format/blocking.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/arithmetic.hpp"

namespace idx {
namespace {

/// The inverse of an odd number modulo 2^64. Each of Newton's steps doubles the correct bits, from 3.
std::uint64_t inverse(std::uint64_t odd) {
  std::uint64_t result = odd;
  for (int step = 0; step < 5; ++step) result *= 2 - odd * result;
  return result;
}

/// The sum of the weights that the bits of i select, for every i below 2^weights.size().
std::vector<std::uint32_t> subset_sums(std::span<const std::uint32_t> weights) {
  std::vector<std::uint32_t> sums(std::size_t{1} << weights.size());
  for (std::size_t i = 1; i < sums.size(); ++i) sums[i] = sums[i & (i - 1)] + weights[std::countr_zero(i)];
  return sums;
}

}  // namespace

Lattice common_samples(const Lattice& any, const Lattice& aligned) {
  Lattice result = intersect(any, aligned.bounds());
  if (result.empty()) return {};
  for (int axis = 0; axis < 3; ++axis) {
    // Solves first + i * stride = aligned.first, modulo aligned.stride, for the least i.
    const std::int64_t stride = result.count[axis] == 1 ? aligned.stride[axis] : result.stride[axis];
    const std::int64_t divisor = std::gcd(stride, aligned.stride[axis]);
    const std::int64_t distance = aligned.first[axis] - result.first[axis];
    if (distance % divisor != 0) return {};
    const std::int64_t period = aligned.stride[axis] / divisor;
    const auto skipped =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(distance / divisor) * inverse(stride / divisor) % period);
    if (skipped >= result.count[axis]) return {};
    result.first[axis] += skipped * stride;
    result.count[axis] = divide_up(result.count[axis] - skipped, period);
    result.stride[axis] = result.count[axis] == 1 ? aligned.stride[axis] : stride * period;
  }
  return result;
}

Blocking::Blocking(Template bits, int bits_per_block)
    : bits_(std::move(bits)), bits_per_block_(std::min(bits_per_block, bits_.finest_level())) {}

int Blocking::level(BlockNumber block) const { return bits_per_block_ + static_cast<int>(std::bit_width(block)); }

Lattice Blocking::level_samples(int level) const {
  if (level == bits_per_block_) return lattice_in({{}, bits_.extent()}, bits_.stride(level));
  Lattice samples = lattice_in({{}, bits_.extent()}, bits_.stride(level - 1));
  samples.first[bits_.axis(level)] = bits_.stride(level)[bits_.axis(level)];
  return samples;
}

Index3 Blocking::shape(int level) const {
  const Index3 size = bits_.stride(digits_above_block(level));
  const Index3 stride = bits_.stride(digits_above_block(level) + bits_per_block_);
  return {size[0] / stride[0], size[1] / stride[1], size[2] / stride[2]};
}

Lattice Blocking::samples(BlockNumber block) const {
  return {.first = bits_.position(block << bits_per_block_),
          .stride = bits_.stride(digits_above_block(level(block)) + bits_per_block_),
          .count = shape(level(block))};
}

Box Blocking::region(BlockNumber block) const {
  const Lattice lattice = samples(block);
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.lo[axis] = lattice.first[axis] - lattice.first[axis] % lattice.stride[axis];
    box.hi[axis] = box.lo[axis] + lattice.count[axis] * lattice.stride[axis];
  }
  return box;
}

/// One axis's contribution to the numbers of the blocks that hold `wanted`, which lies on `level`.
std::vector<BlockNumber> Blocking::parts_along(int axis, int level, const Lattice& wanted) const {
  const int digits = digits_above_block(level);
  const std::int64_t block_size = bits_.stride(digits)[axis];
  std::vector<BlockNumber> parts;
  for (std::int64_t i = 0; i < wanted.count[axis];) {
    Index3 position{};
    position[axis] = wanted.first[axis] + i * wanted.stride[axis];
    parts.push_back(bits_.z_address(position) >> (bits_.finest_level() - digits));
    i += divide_up(block_size - position[axis] % block_size, wanted.stride[axis]);
  }
  return parts;
}

std::vector<BlockNumber> Blocking::blocks_holding(const Lattice& wanted) const {
  std::vector<BlockNumber> blocks;
  for (int level = bits_per_block_; level <= bits_.finest_level(); ++level) {
    const Lattice on_level = common_samples(wanted, level_samples(level));
    if (on_level.empty()) continue;
    const BlockNumber first = (BlockNumber{1} << (level - bits_per_block_)) / 2;
    const auto xs = parts_along(0, level, on_level);
    const auto ys = parts_along(1, level, on_level);
    for (const BlockNumber z : parts_along(2, level, on_level)) {
      for (const BlockNumber y : ys) {
        for (const BlockNumber x : xs) blocks.push_back(first | z | y | x);
      }
    }
  }
  std::ranges::sort(blocks);
  return blocks;
}

std::vector<std::uint32_t> Blocking::hz_order(int level) const {
  const Index3 count = shape(level);
  Index3 weight{1, count[0], count[0] * count[1]};
  std::vector<std::uint32_t> weights;
  for (int digit = digits_above_block(level) + bits_per_block_; digit > digits_above_block(level); --digit) {
    weights.push_back(static_cast<std::uint32_t>(weight[bits_.axis(digit)]));
    weight[bits_.axis(digit)] *= 2;
  }
  // Within one level, HZ order is Z order.
  std::vector<std::uint32_t> z_order = subset_sums(weights);
  if (level > bits_per_block_) return z_order;
  std::vector<std::uint32_t> order(z_order.size());
  for (std::size_t z = 1; z < order.size(); ++z) order[(z | order.size()) >> (std::countr_zero(z) + 1)] = z_order[z];
  return order;
}

}  // namespace idx
