#pragma once

// Plain values that describe the caller's arrays, and own none. The put or get that takes one checks it, and says for
// how long it borrows the memory.

#include <cstddef>
#include <cstdint>

#include "idx/box.hpp"
#include "idx/field.hpp"

namespace idx {

/// How a patch lies in the caller's memory.
struct MemoryLayout {
  Index3 ghosts_below{};  ///< Layers of samples in front of the patch, which are not written.
  Index3 ghosts_above{};
  bool z_fastest = false;            ///< As in the C array a[x][y][z]. Otherwise x runs fastest.
  bool separate_components = false;  ///< A whole array for each component, one after another.
};

/// The layout of an array with `layers` ghost cells on each of its six sides.
inline MemoryLayout with_ghosts(std::int64_t layers) {
  return {.ghosts_below = {layers, layers, layers}, .ghosts_above = {layers, layers, layers}};
}

/// An array that knows its shape and strides, as numpy's and Fortran's do. It does not own its memory.
template <class Byte>
struct StridedArray {
  Byte* first = nullptr;  ///< Component 0 of the sample that is first on every axis, be it a ghost.
  ScalarType type = ScalarType::float32;
  Index3 size{};  ///< With the ghosts.
  int components = 1;
  /// Bytes from a sample to its neighbour on each axis, and from a component to the next. They may be negative.
  Index3 strides{};
  std::int64_t component_stride = 0;
  Index3 ghosts_below{};
  Index3 ghosts_above{};
};

}  // namespace idx
