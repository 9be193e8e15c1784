#pragma once

// Views and their bricks, as plain values that own their samples. The two functions are pure, and throw
// ErrorCode::invalid_argument for a view that makes no sense.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "idx/box.hpp"
#include "idx/description.hpp"
#include "idx/geometry.hpp"
#include "idx/read.hpp"

namespace idx {

/// A camera in the grid's frame, with the conventions of vtkCamera.
struct Camera {
  Vector3 position{0, 0, 1};
  Vector3 focal_point{0, 0, 0};
  Vector3 up{0, 1, 0};
  bool parallel = false;
  double view_angle = 30;     ///< Perspective: the vertical angle, in degrees.
  double parallel_scale = 1;  ///< Parallel: half the height of the picture.

  bool operator==(const Camera&) const = default;
};

/// The samples whose coordinate on `axis` is `index`.
struct AxisSlice {
  int axis = 2;
  std::int64_t index = 0;

  bool operator==(const AxisSlice&) const = default;
};

/// A plane at any angle, in the grid's frame.
struct Plane {
  Vector3 point{0, 0, 0};
  Vector3 normal{0, 0, 1};  ///< Of any length but 0.

  bool operator==(const Plane&) const = default;
};

/// A picture that someone wants to draw.
struct View {
  std::string field;  ///< A name or an expression, as everywhere: see resolve_field.
  std::int64_t step = 0;
  Camera camera{};
  int width = 1024;  ///< The viewport, in pixels.
  int height = 768;
  std::optional<AxisSlice> slice{};  ///< With neither this nor `plane`, a volume.
  /// Bricks are refined while one of their samples covers more pixels than this.
  double pixel_error = 1;
  /// The most bytes of samples in all of the view's bricks together.
  std::uint64_t byte_budget = std::uint64_t{256} << 20;
  /// Volumes: the values that are not fully transparent. Regions known to hold none are left out.
  std::optional<Range> visible_values{};
  int component = value_or_magnitude;  ///< What `visible_values` speaks of. Bricks carry all components.
  /// An oblique slice, in place of `slice`. It gets those bricks of the volume that the plane crosses.
  std::optional<Plane> plane{};
  /// Only bricks that reach into this box are wanted.
  std::optional<Box> crop{};
  /// How far a value may be changed to save bytes on the network, in the field's units. With 0, bricks are exact.
  double tolerance = 0;
  /// Positions are multiplied by these positive factors before the camera and `plane` apply, so that a thin ocean can
  /// fill the picture.
  Vector3 exaggeration{1, 1, 1};

  bool operator==(const View&) const = default;
};

/// A node of the tree of bricks. The tree depends on the dataset and the slice, not on the camera, so a brick that
/// was fetched for one view serves the next.
struct PlannedBrick {
  /// What to read. With the field and the generation, it names the brick. Neighbours at one depth share their
  /// boundary samples. A slice's brick is flat, and may lie on the nearest plane of its own level.
  Lattice samples{};
  /// The part of the dataset that the brick stands for. A parent's region holds its children's, and siblings' are
  /// disjoint. At the dataset's faces it can reach past the samples by less than a stride.
  Box region{};
  int level = 0;    ///< The finest HZ level among the samples.
  int parent = -1;  ///< An earlier index in the plan, or -1 for the root.
  /// Whether the final picture shows it. Where an inner brick has no child, nothing is visible.
  bool leaf = true;

  bool operator==(const PlannedBrick&) const = default;
};

struct ViewPlan {
  Generation generation = 0;
  /// Coarse to fine and centre first, beginning with at most 33^3 samples. Empty if nothing is in view.
  std::vector<PlannedBrick> bricks{};
  /// The budget stopped the refinement short of the pixel error, or short of the slice's own plane.
  bool held_by_budget = false;

  bool operator==(const ViewPlan&) const = default;
};

/// A brick has the worst state among its samples.
using BrickState = SampleState;

struct Brick {
  Lattice samples{};
  Generation generation = 0;
  BrickState state = BrickState::complete;
  std::string problem{};  ///< Why it is not complete.
  /// In the field's type, x fastest, components interleaved. What could not be read holds the fill value.
  std::vector<std::byte> data{};
  /// The state of each sample, in the same order. Empty if the brick is complete.
  std::vector<SampleState> sample_states{};
  /// No value differs from the stored one by more than this. At most the view's tolerance.
  double error = 0;
};

/// Bounds on all values in a box, on every level. They may be wider than the truth, never narrower.
struct RegionRange {
  Range range{};  ///< Infinities included.
  bool has_nan = false;
};

/// Answers from a range pyramid, or gives nothing where the range is not known.
using RangeLookup = std::function<std::optional<RegionRange>(const Box&)>;

/// The finest level that is stored anywhere in a box, or -1 for none. It may be finer than the truth, never coarser.
using LevelLookup = std::function<int(const Box&)>;

/// Chooses the bricks for a view. Its cost follows the screen and not the dataset. The plan's generation is left 0.
/// It refines no further than `levels` says there is data. The lookups run on the calling thread, and what they throw
/// passes through. An unknown field throws ErrorCode::not_found.
ViewPlan plan_view(const Description& description, const View& view, const RangeLookup& ranges = {},
                   const LevelLookup& levels = {});

/// A camera that shows the whole dataset at `zoom` 1: parallel and face-on for a slice, in perspective from an
/// oblique direction for a volume. `aspect` is the viewport's width over its height.
Camera default_camera(const Description& description, const std::optional<AxisSlice>& slice, double aspect,
                      double zoom = 1);

}  // namespace idx
