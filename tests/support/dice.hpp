#pragma once

#include <random>
#include <string>

#include "idx/box.hpp"
#include "idx/template.hpp"

namespace idx::test {

/// Draws test cases, the same on every platform.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(most - least + 1));
  }
  bool coin() { return between(0, 1) == 1; }
  Index3 triple(std::int64_t least, std::int64_t most) {
    return {between(least, most), between(least, most), between(least, most)};
  }

  /// A template for `size`, with its digits in any order.
  Template bits(const Index3& size) {
    std::string text = Template::covering(size).text();
    for (std::int64_t i = std::ssize(text) - 1; i > 1; --i) std::swap(text[i], text[between(1, i)]);
    return Template(text);
  }

  /// At least one sample of `box`: half of the time dense, and otherwise with any strides from any start.
  Lattice lattice(const Box& box) {
    Lattice samples{.stride = coin() ? Index3{1, 1, 1} : triple(1, 6)};
    for (int axis = 0; axis < 3; ++axis) {
      samples.first[axis] = coin() ? box.lo[axis] : between(box.lo[axis], box.hi[axis] - 1);
      const std::int64_t most = (box.hi[axis] - 1 - samples.first[axis]) / samples.stride[axis] + 1;
      samples.count[axis] = coin() ? most : between(1, most);
    }
    return samples;
  }

 private:
  std::mt19937_64 engine_;
};

/// The box of a rank when `size` is cut into a grid of `parts`, with x fastest, and with `ghosts` more layers.
inline Box box_of(int rank, const Index3& parts, const Index3& size, std::int64_t ghosts = 0) {
  Box box;
  for (std::int64_t axis = 0, rest = rank; axis < 3; rest /= parts[axis++]) {
    box.lo[axis] = size[axis] * (rest % parts[axis]) / parts[axis] - ghosts;
    box.hi[axis] = size[axis] * (rest % parts[axis] + 1) / parts[axis] + ghosts;
  }
  return intersect(box, {{}, size});
}

}  // namespace idx::test
