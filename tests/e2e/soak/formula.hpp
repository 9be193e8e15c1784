#pragma once

// What the soak's dataset holds. An edition numbers one writing of one step, and no two have the same. The step's
// physical time carries it, so the catalogue says which values each generation must have.

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "idx/description.hpp"

namespace idx::test::soak {

inline constexpr Index3 grid_size{80, 56, 44};
/// Each edition has so many values to itself. It is prime, so no shift by a power of two leaves the values alike.
inline constexpr std::int64_t span = 997;
inline constexpr double editions_in_step = 1 << 24;

inline std::vector<Field> fields() { return {{"u", ScalarType::float64}, {"w", ScalarType::int32, 2}}; }

struct Writing {
  std::int64_t step = 0;
  std::int64_t edition = 0;

  static Writing of(const StepEntry& entry) {
    return {entry.number, std::llround((entry.time.value() - static_cast<double>(entry.number)) * editions_in_step)};
  }
  /// For a value of either field.
  static Writing holding(std::int64_t step, double value) { return {step, static_cast<std::int64_t>(value) / span}; }

  double time() const { return static_cast<double>(step) + static_cast<double>(edition) / editions_in_step; }
  Range range() const { return {static_cast<double>(edition * span), static_cast<double>(edition * span + span - 1)}; }

  double value(const Field& field, const Index3& at, int component) const {
    const std::int64_t channel = field.components + component;
    return static_cast<double>(edition * span +
                               (7 * at[0] + 31 * at[1] + 67 * at[2] + 29 * step + 300 * channel) % span);
  }

  bool operator==(const Writing&) const = default;
};

/// Absent if the position lies between two samples, or outside them all.
inline std::optional<Index3> nearest_sample(const Vector3& position) {
  Index3 sample{};
  for (int axis = 0; axis < 3; ++axis) {
    sample[axis] = std::llround(position[axis]);
    if (std::abs(position[axis] - static_cast<double>(sample[axis])) > 0.49) return std::nullopt;
  }
  return Box{{}, grid_size}.contains(sample) ? std::optional(sample) : std::nullopt;
}

/// In the order of memory.
template <class Visit>
void for_each_position(const Lattice& samples, const Visit& visit) {
  const auto& [first, stride, count] = samples;
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      for (std::int64_t x = 0; x < count[0]; ++x)
        visit(Index3{first[0] + x * stride[0], first[1] + y * stride[1], first[2] + z * stride[2]});
    }
  }
}

}  // namespace idx::test::soak
