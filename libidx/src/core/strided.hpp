#pragma once

#include <cstddef>

#include "core/vectorized.hpp"
#include "idx/box.hpp"

namespace idx {

/// Samples in memory: sample (i, j, k) starts i * step[0] + j * step[1] + k * step[2] bytes after `data`.
template <class Byte>
struct Strided {
  Byte* data = nullptr;
  Index3 step{};

  /// The same memory, counted from sample `index`.
  Strided from(const Index3& index) const {
    return {data + index[0] * step[0] + index[1] * step[1] + index[2] * step[2], step};
  }

  /// If this memory holds the samples of `whole`: those of `part`, which are among them.
  Strided select(const Lattice& whole, const Lattice& part) const {
    Strided result = *this;
    for (int axis = 0; axis < 3; ++axis) {
      result.data += (part.first[axis] - whole.first[axis]) / whole.stride[axis] * step[axis];
      if (part.count[axis] > 1) result.step[axis] *= part.stride[axis] / whole.stride[axis];
    }
    return result;
  }
};

using ConstSamples = Strided<const std::byte>;
using Samples = Strided<std::byte>;

/// `count` samples with no gaps, x fastest.
template <class Byte>
Strided<Byte> dense(Byte* data, const Index3& count, std::size_t sample_bytes) {
  const auto bytes = static_cast<std::int64_t>(sample_bytes);
  return {data, {bytes, bytes * count[0], bytes * count[0] * count[1]}};
}

/// Copies `count` samples between places that do not overlap. Steps of 0 in `from` repeat a sample.
void copy_samples(const ConstSamples& from, const Samples& to, const Index3& count, std::size_t sample_bytes,
                  Instructions instructions = best_instructions());

}  // namespace idx
