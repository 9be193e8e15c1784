#pragma once

// Evenly spaced samples in memory.

#include <functional>
#include <memory>

#include "convert/grid_file.hpp"

namespace idx::cli {

/// For a grid whose first sample lies at `first` in the world, and whose neighbours are `steps` apart on each axis. The
/// indices stay as they are. An axis with one sample needs no step.
Geometry geometry_from(const Vector3& first, std::array<Vector3, 3> steps, const Index3& size);

/// Values from one to the next along each axis, and at component_axis, from a component to the next.
using Strides = std::array<std::int64_t, 4>;

/// Copies a box of an array, x fastest and with the components interleaved.
void gather(const std::byte* array, const Strides& strides, const Field& field, const Box& box,
            std::span<std::byte> out);

/// What NRRD and MetaImage headers describe: one array, each of whose axes has a role.
struct Volume {
  enum class Role : std::uint8_t { space, components, time };
  struct Axis {
    std::int64_t length = 1;
    Role role = Role::space;  ///< A fourth axis of space counts as time.
    /// To the next sample, in x, y, z and time. All 0 where the file does not say.
    std::array<double, 4> step{};
  };

  Field field{};
  Packing packing{};
  std::vector<Axis> axes{};       ///< The fastest first.
  std::array<double, 4> first{};  ///< Where and when the first sample is.

  /// Throws if the lengths are impossible.
  std::uint64_t bytes() const;
};

/// The first read has `load` fill the whole array, in this machine's byte order.
std::unique_ptr<GridFile> open_volume(const Volume& volume, std::function<void(std::span<std::byte>)> load);

}  // namespace idx::cli
