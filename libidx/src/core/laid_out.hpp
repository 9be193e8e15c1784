#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "core/strided.hpp"
#include "idx/error.hpp"
#include "idx/memory.hpp"

namespace idx {

/// The samples in a caller's array, without its ghost cells. Whole samples are one run of bytes, and separate
/// components are a run each.
template <class Byte>
struct LaidOut {
  Strided<Byte> memory;  ///< Of each sample's first run.
  std::size_t run_bytes = 0;
  std::int64_t run_step = 0;  ///< From one of a sample's runs to the next.
};

/// The size of an array that has `count` samples between its ghost layers.
inline Index3 size_with_ghosts(Index3 count, const Index3& below, const Index3& above) {
  constexpr std::int64_t most_ghosts = std::int64_t{1} << 40;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [fewest, most] = std::minmax(below[axis], above[axis]);
    if (fewest < 0 || most > most_ghosts)
      throw Error(ErrorCode::invalid_argument, "its ghost layers are negative or huge");
    count[axis] += fewest + most;
  }
  return count;
}

/// Finds `count` samples in `bytes`. Throws if the bytes are not what the count and the layout call for.
template <class Byte>
LaidOut<Byte> lay_out(const Field& field, const Index3& count, std::span<Byte> bytes, const MemoryLayout& layout) {
  Index3 size = size_with_ghosts(count, layout.ghosts_below, layout.ghosts_above);
  const auto samples = static_cast<std::size_t>(Box{{}, size}.volume());
  if (bytes.size() % field.sample_bytes() != 0 || bytes.size() / field.sample_bytes() != samples) {
    throw Error(ErrorCode::invalid_argument, "its buffer has " + std::to_string(bytes.size() / size_of(field.type)) +
                                                 " values, but " + to_string(size) +
                                                 " samples (ghost cells included) of " +
                                                 std::to_string(field.components) + " each are needed");
  }
  const std::size_t run_bytes = layout.separate_components ? size_of(field.type) : field.sample_bytes();
  if (layout.z_fastest) std::ranges::reverse(size);
  Strided<Byte> memory = dense(bytes.data(), size, run_bytes);
  if (layout.z_fastest) std::ranges::reverse(memory.step);
  return {memory.from(layout.ghosts_below), run_bytes, static_cast<std::int64_t>(samples * run_bytes)};
}

/// Finds `count` samples in `array`. Throws if its shape is not what the count and the field call for.
template <class Byte>
LaidOut<Byte> lay_out(const Field& field, const Index3& count, const StridedArray<Byte>& array) {
  const auto refuse = [](const std::string& reason) { throw Error(ErrorCode::invalid_argument, reason); };
  const Index3 size = size_with_ghosts(count, array.ghosts_below, array.ghosts_above);
  if (array.size != size) {
    refuse("its array has " + to_string(array.size) + " samples in x, y and z, but " + to_string(size) +
           " (ghost cells included) are needed");
  }
  if (array.components != field.components) {
    refuse("its array has " + std::to_string(array.components) + " components, but the field has " +
           std::to_string(field.components));
  }
  if (array.first == nullptr) refuse("its array is null");
  const std::size_t value_bytes = size_of(field.type);
  const bool interleaved = field.components == 1 || array.component_stride == static_cast<std::int64_t>(value_bytes);
  return {Strided<Byte>{array.first, array.strides}.from(array.ghosts_below),
          interleaved ? field.sample_bytes() : value_bytes, array.component_stride};
}

}  // namespace idx
