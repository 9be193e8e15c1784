#pragma once

#include <cstdint>

#include "scene/pen.hpp"

namespace idx::viewer {

/// The pixels that a slice's plane takes up in its area. Empty if it is out of sight.
QRectF plane_rect(const Projection& view, const Bounds& dataset);

/// A frame round the slice, with ticks at the world's coordinates. An oblique slice's count from its plane's point;
/// under an exaggeration or a shear it has none, since a length then depends on its direction.
void draw_slice_axes(Pen& pen, const Projection& view, const Description& description, const State& state, Pane pane);

enum class Edges : std::uint8_t { behind, outline, all };

/// What is inside the box hides the edges behind it, and is never crossed by those of its outline.
void draw_edges(Pen& pen, const Projection& view, const Bounds& box, Edges which, const QColor& colour,
                Qt::PenStyle style = Qt::SolidLine);

/// Ticks along three edges of the dataset's outline, and the directions of the axes in a corner where those do not
/// show.
void draw_volume_axes(Pen& pen, const Projection& view, const Description& description);

}  // namespace idx::viewer
