#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "core/strided.hpp"
#include "idx/error.hpp"
#include "idx/writer.hpp"

namespace idx {

/// The samples in a caller's array, without its ghost cells. Whole samples are one run of bytes, and separate
/// components are a run each.
template <class Byte>
struct LaidOut {
  Strided<Byte> memory;  ///< Of each sample's first run.
  std::size_t run_bytes = 0;
  std::int64_t run_step = 0;  ///< From one of a sample's runs to the next.
};

/// Finds `count` samples in `bytes`. Throws if the bytes are not what the count and the layout call for.
template <class Byte>
LaidOut<Byte> lay_out(const Field& field, const Index3& count, std::span<Byte> bytes, const MemoryLayout& layout) {
  constexpr std::int64_t most_ghosts = std::int64_t{1} << 40;
  Index3 size = count;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [fewest, most] = std::minmax(layout.ghosts_below[axis], layout.ghosts_above[axis]);
    if (fewest < 0 || most > most_ghosts)
      throw Error(ErrorCode::invalid_argument, "its ghost layers are negative or huge");
    size[axis] += fewest + most;
  }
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

}  // namespace idx
