#pragma once

#include "model/picture.hpp"

namespace idx::viewer {

class ColourMap;
class Sketch;

/// The part of a window that shows the data. It lies in the lower left corner, with the title above it and the
/// legend to its right, so that neither ever hides data.
Viewport data_viewport(const Viewport& window);

/// Draws the title, the colour bar with the step's range, the key to any marks, and the orientation axes.
void draw_legend(Sketch& sketch, const Viewport& window, const Picture& picture, const ColourMap& colours,
                 const Camera& camera);

}  // namespace idx::viewer
