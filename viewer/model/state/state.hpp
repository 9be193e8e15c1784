#pragma once

// All that decides the picture, as one plain value. Widgets and the command line edit it, and the rest reads it.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "idx/view.hpp"

namespace idx::viewer {

/// With neither a connection file nor ssh, the dataset is local.
struct SourceAddress {
  /// The path of a header, or its name on the server. Empty for a server's dataset that is yet to be chosen.
  std::string dataset{};
  /// Where a running server announces itself. With `ssh`, a path on that host, or empty for the newest there.
  std::string connection_file{};
  std::string ssh{};         ///< [USER@]HOST, or a name from the user's ssh configuration.
  std::string ssh_config{};  ///< A file in place of the user's own. It can run commands, so no state file holds it.

  bool remote() const { return !connection_file.empty() || !ssh.empty(); }

  bool operator==(const SourceAddress&) const = default;
};

/// One number for each sample.
struct Quantity {
  std::string field{};  ///< A name or an expression: see resolve_field.
  int component = value_or_magnitude;

  auto operator<=>(const Quantity&) const = default;
};

enum class Scale : std::uint8_t { linear, log, symmetric_log };
enum class RangeMode : std::uint8_t { step, all_steps, fixed };

/// How values become colours.
struct Colouring {
  std::string map{};  ///< If empty, one that suits the values.
  bool reversed = false;
  Scale scale = Scale::linear;
  /// The symmetric log is linear within this distance of zero. With 0, a distance that suits the range.
  double linear_width = 0;
  RangeMode range = RangeMode::step;
  Range fixed{0, 1};  ///< Kept while the range is another.

  bool operator==(const Colouring&) const = default;
};

/// A corner of the transfer function. Both numbers are from 0 to 1, and `fraction` is a place on the colour bar.
struct OpacityPoint {
  double fraction = 0;
  double opacity = 0;

  bool operator==(const OpacityPoint&) const = default;
};

enum class Blend : std::uint8_t { composite, maximum };

enum class LayerKind : std::uint8_t {
  colours,     ///< The image of a slice, or the volume.
  contours,    ///< Lines, on slices.
  isosurface,  ///< In the volume's pane.
};

struct Layer {
  LayerKind kind = LayerKind::colours;
  /// A hidden layer keeps its settings. Hiding the colours hides the volume; slices always show them.
  bool visible = true;
  Quantity quantity{};
  Colouring colouring{};  ///< Of the colours, or of the isosurface.

  // Colours.
  bool rgb = false;                     ///< On slices, three or four components are red, green, blue and alpha.
  std::vector<OpacityPoint> opacity{};  ///< By rising fraction. If empty, a function that suits the values.
  Blend blend = Blend::composite;
  bool lighting = true;

  // Contours and the isosurface.
  /// If empty, `count` evenly spaced contours inside the step's range, or the isosurface in its middle.
  std::vector<double> values{};
  int count = 8;
  std::optional<Quantity> coloured_by{};  ///< If absent, the isosurface has one colour.

  bool operator==(const Layer&) const = default;
};

enum class Layout : std::uint8_t {
  slice,
  volume,
  linked,  ///< The three axis slices and the volume.
};

/// A part of the window. The first three are the slices across these axes, and have their numbers.
enum class Pane : std::uint8_t { x, y, z, oblique, volume };
inline constexpr std::size_t pane_count = 5;

enum class Interpolation : std::uint8_t { nearest, linear };

/// How a server sends bricks for the screen. Figures, plots and exports are always exact.
enum class Transfer : std::uint8_t {
  exact,
  display,  ///< Within an error that is too small to change a colour by more than one shade.
};

/// Between two positions.
struct Line {
  Vector3 from{};
  Vector3 to{};

  bool operator==(const Line&) const = default;
};

/// With `automatic`, that of the window, and white in a figure.
enum class Background : std::uint8_t { automatic, light, dark };

struct State {
  static constexpr double least_rate = 0.01;
  static constexpr double most_rate = 240;

  SourceAddress source{};
  std::int64_t step = 0;
  /// The colours come first. There is at most one layer of each kind.
  std::vector<Layer> layers{Layer{}};

  Layout layout = Layout::slice;
  Pane slice_pane = Pane::z;  ///< What the slice layout shows. Never the volume.
  Index3 slices{};            ///< The sample at which the three axis slices meet.
  Plane oblique{};
  /// By pane. An absent one shows the whole dataset, whatever the size of the viewport.
  std::array<std::optional<Camera>, pane_count> cameras{};
  std::optional<Box> crop{};  ///< Of the volume and the isosurface.
  Interpolation interpolation = Interpolation::linear;
  bool show_resolution = false;  ///< Overlays the level on which each place is stored.
  bool show_axes = true;
  bool slices_in_volume = true;  ///< In the linked layout, the volume's pane shows where the slices lie.
  Background background = Background::automatic;
  /// Multiplies the lengths along each axis. The cameras, the oblique plane and the line lie in the frame that this
  /// gives, so change it with `exaggerate`.
  Vector3 exaggeration{1, 1, 1};

  std::optional<Index3> point{};  ///< The sample whose history is plotted.
  std::optional<Line> line{};     ///< What is plotted along.

  Transfer transfer = Transfer::exact;
  double frames_per_second = 10;
  bool follow = false;  ///< Goes to each step that a running simulation commits.

  Layer& colours() { return layers.front(); }
  const Layer& colours() const { return layers.front(); }
  /// Null if there is none.
  Layer* layer(LayerKind kind);
  const Layer* layer(LayerKind kind) const;
  /// Null if there is none, or if it is hidden.
  const Layer* visible_layer(LayerKind kind) const;

  std::optional<Camera>& camera(Pane pane) { return cameras[static_cast<std::size_t>(pane)]; }
  const std::optional<Camera>& camera(Pane pane) const { return cameras[static_cast<std::size_t>(pane)]; }

  /// Absent for the oblique slice and the volume.
  std::optional<AxisSlice> axis_slice(Pane pane) const;
  /// Those of the layout. The linked one has x, y, z and the volume.
  std::vector<Pane> panes() const;

  bool operator==(const State&) const = default;
};

/// In a saved state, for a step or slices that the file leaves out, as a normal of zero is for the oblique plane.
/// first_state gives them their defaults, which depend on the dataset.
inline constexpr std::int64_t unstated = INT64_MIN;
State unstated_state();

/// What the user asks of a dataset before it is open. What is empty stays as it is saved, or takes its default.
struct Wishes {
  std::optional<State> saved{};  ///< From a state file.
  std::string field{};
  std::string step{};  ///< A number, "first" or "last".
  std::optional<Layout> layout{};
  bool follow = false;
  std::optional<int> component{};
  std::optional<AxisSlice> slice{};
  std::optional<std::string> colour_map{};
  std::optional<Scale> scale{};
  std::optional<RangeMode> range{};
  std::optional<Range> fixed_range{};
  std::optional<Transfer> transfer{};
  std::optional<Index3> point{};
  std::optional<Line> line{};  ///< In the world.
  std::optional<Vector3> exaggeration{};
};

/// By default the first field, the last step and the middle z slice. Throws if a wish cannot be met.
State first_state(const Description& description, const SourceAddress& source, const Wishes& wishes = {});

/// Throws, naming the part and the remedy, unless the dataset can be shown in this state.
void check_state(const Description& description, const State& state);
void check_quantity(const Description& description, const Quantity& quantity);

/// Shows another quantity in the colours, and resets what suited only the last one.
void choose_quantity(State& state, const Description& description, const Quantity& quantity);

/// The layer of this kind. If there is none, a visible one of the colours' quantity is added.
Layer& ensure_layer(State& state, LayerKind kind);

/// Makes a sample the point, puts the slices through it, and centres the cameras on it,
/// near enough to tell the samples apart.
void fly_to(State& state, const Description& description, std::int64_t step, const Index3& sample);

/// Keeps the oblique plane and the line where they are in the data, and resets the cameras.
void exaggerate(State& state, const Vector3& factors);

/// The state's line without the exaggeration.
std::optional<Line> physical_line(const State& state);

/// The axis along which 2D data has one sample. Such data has no volume, and one slice.
std::optional<int> flat_axis(const Description& description);

}  // namespace idx::viewer
