#pragma once

// All that decides the picture, as one plain value. Widgets and the command line edit it, and the rest reads it.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "idx/view.hpp"

namespace idx::viewer {

struct SourceAddress {
  /// The path of a header, or its name on the server. Empty for a server's dataset that is yet to be chosen.
  std::string dataset{};
  std::string connection_file{};  ///< Empty for local files.

  bool operator==(const SourceAddress&) const = default;
};

enum class Mode : std::uint8_t { slice, volume };

struct Layer {
  SourceAddress source{};
  std::string field{};
  int component = value_or_magnitude;
  std::int64_t step = 0;
  Mode mode = Mode::slice;
  AxisSlice slice{};               ///< Kept while the mode is volume.
  std::optional<Camera> camera{};  ///< If absent, the whole dataset, whatever the size of the viewport.
  std::string colour_map{};        ///< If empty, one that suits the values.

  /// As a View has it: absent for a volume.
  std::optional<AxisSlice> shown_slice() const { return mode == Mode::slice ? std::optional(slice) : std::nullopt; }

  bool operator==(const Layer&) const = default;
};

struct State {
  std::vector<Layer> layers{};

  bool operator==(const State&) const = default;
};

/// What the user asks of a dataset before it is open. What is empty takes its default.
struct Wishes {
  std::string field{};
  std::string step{};  ///< A number, "first" or "last".
  Mode mode = Mode::slice;
};

/// By default the first field, the last step and the middle z slice. Throws if a wish cannot be met.
Layer first_layer(const Description& description, const SourceAddress& source, const Wishes& wishes = {});

/// The axis along which 2D data has one sample. Such data has no volume, and one slice.
std::optional<int> flat_axis(const Description& description);

AxisSlice middle_slice(const Description& description, int axis);

}  // namespace idx::viewer
