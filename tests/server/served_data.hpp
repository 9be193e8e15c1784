// The datasets that the tests of a running server share.
#pragma once

#include <cmath>
#include <string>

#include "idx/dataset.hpp"
#include "support/datasets.hpp"

namespace idx::test {

inline double waves(const Index3& at, int component) {
  return 100 * std::sin(0.11 * at[0] + component) * std::cos(0.07 * at[1]) + 0.37 * at[2];
}

/// Its one field is more than one piece of a read, and many bricks.
inline void write_large(const std::string& path) {
  write_step(path, {.size = {200, 150, 140}, .fields = {{"f"}}, .options = {.sync = false}}, 0, waves);
}

inline View whole_view(const Description& description, const std::string& field, std::optional<AxisSlice> slice = {},
                       double zoom = 1) {
  return {.field = field, .camera = default_camera(description, slice, 4.0 / 3, zoom), .slice = slice};
}

}  // namespace idx::test
