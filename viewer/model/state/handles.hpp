#pragma once

// What the mouse can take hold of in a pane.

#include <cstdint>
#include <optional>
#include <vector>

#include "model/state/page.hpp"

namespace idx::viewer {

enum class HandleKind : std::uint8_t {
  crosshair,  ///< In the linked layout, where the other two slices cross a slice.
  line_from,  ///< The ends of the state's line, on slices.
  line_to,
  plane_point,   ///< Slides the oblique plane along its normal.
  plane_normal,  ///< Turns it.
  crop_lo,       ///< The faces of the crop box, in the volume's pane, while the state has one.
  crop_hi,
};

struct Handle {
  HandleKind kind = HandleKind::crosshair;
  Pane pane = Pane::z;
  int axis = 0;  ///< Of a crop face.

  bool operator==(const Handle&) const = default;
};

struct PlacedHandle {
  Handle handle;
  Pixel pixel;
};

/// The end of the arrow that shows the oblique plane's normal.
Vector3 arrow_tip(const Description& description, const Plane& plane);

/// Where the oblique plane's widget is drawn: in a small view of the dataset in a corner of the oblique pane, or in
/// the volume's pane while the state's slice is the oblique one. Absent in other panes.
std::optional<Projection> plane_widget(const Description& description, const State& state, const Page& page, Pane pane);

std::vector<PlacedHandle> handles_of(const Description& description, const State& state, const Page& page);

/// The nearest one that is within reach.
std::optional<Handle> handle_at(const Description& description, const State& state, const Page& page,
                                const Pixel& pixel);

/// `start` is the state when the mouse took hold of the handle at `from`. The result always passes check_state.
State dragged(const Description& description, const State& start, const Page& page, const Handle& handle,
              const Pixel& from, const Pixel& to);

}  // namespace idx::viewer
