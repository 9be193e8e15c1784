#pragma once

#include "scene/pen.hpp"
#include "scene/scene.hpp"

namespace idx::viewer {

/// Draws over a pane what the state marks in it: the crosshair, the point, the line, the oblique plane's widget, the
/// crop box, the handles of those, and in the volume's pane the stored resolution.
void draw_markers(Pen& pen, const Showing& showing, const Picture& picture, const Projection& view);

}  // namespace idx::viewer
