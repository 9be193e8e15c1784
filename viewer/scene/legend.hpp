#pragma once

#include "scene/pen.hpp"
#include "scene/scene.hpp"

namespace idx::viewer {

/// Draws the title, the colour bars with the step's exact ranges, and the key to all else that shows. They speak of
/// the pictures, whatever the state has moved on to, and there must be one.
void draw_legend(Pen& pen, const Showing& showing);

}  // namespace idx::viewer
