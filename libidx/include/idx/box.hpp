#pragma once

// Plain values and pure functions. What throws says so, and throws ErrorCode::invalid_argument.

#include <array>
#include <compare>
#include <cstdint>
#include <string>

namespace idx {

/// A position, size or stride in samples, in the order x, y, z. 2D data has one sample in z.
using Index3 = std::array<std::int64_t, 3>;

/// The samples with lo <= position < hi on every axis.
struct Box {
  Index3 lo{};
  Index3 hi{};

  Index3 size() const { return {hi[0] - lo[0], hi[1] - lo[1], hi[2] - lo[2]}; }
  bool empty() const { return hi[0] <= lo[0] || hi[1] <= lo[1] || hi[2] <= lo[2]; }
  /// The number of samples. Throws if it does not fit 63 bits.
  std::int64_t volume() const;
  bool contains(const Index3& position) const;
  bool contains(const Box& other) const;

  auto operator<=>(const Box&) const = default;
};

/// The evenly spaced samples first + i * stride, with 0 <= i < count. In memory, x runs fastest.
struct Lattice {
  Index3 first{};
  Index3 stride{1, 1, 1};  ///< Positive.
  Index3 count{};

  bool empty() const { return count[0] <= 0 || count[1] <= 0 || count[2] <= 0; }
  /// The number of samples. Throws if it does not fit 63 bits.
  std::int64_t volume() const { return Box{{}, count}.volume(); }
  /// The smallest box that holds the samples.
  Box bounds() const;

  auto operator<=>(const Lattice&) const = default;
};

/// The smallest box that holds both.
Box enclose(Box a, const Box& b);
Box intersect(const Box& a, const Box& b);
Lattice intersect(const Lattice& lattice, const Box& box);

/// The samples at `place` in the array of a lattice's samples, within which it must lie.
Lattice part_of(const Lattice& samples, const Box& place);

/// The samples of `box` whose coordinates are multiples of `stride`. Multiples count from 0, not from the box's
/// corner, so that neighbouring boxes agree. Throws if a stride is not positive, or if the result overflows.
Lattice lattice_in(const Box& box, const Index3& stride = {1, 1, 1});

/// "X,Y,Z" and "X0,Y0,Z0,X1,Y1,Z1", as the commands take them.
std::string to_string(const Index3& index);
std::string to_string(const Box& box);

}  // namespace idx
