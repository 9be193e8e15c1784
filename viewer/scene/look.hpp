#pragma once

// How a picture is coloured. That follows the newest state at once, without waiting for a new picture.

#include <QImage>

#include "model/pictures/picture.hpp"
#include "model/state/colour_map.hpp"

namespace idx::viewer {

/// The layer of `state`, unless that shows other quantities than the picture does: then the picture's own.
const Layer& layer_for(const Picture& picture, const State& state, LayerKind kind);

/// For the picture's input of Role::colours or Role::surface_colours, which it must have.
ColourMap colour_map_for(const Picture& picture, const State& state, Role role);

/// For a fraction or a code.
Colour texel_colour(const ColourMap& colours, Texel texel);

/// What stands for the samples that are stored up to `dropped` levels below the finest.
Colour resolution_colour(int dropped);

/// How one of the codes looks on a slice.
QImage swatch_of(Texel code, const QSize& size, const Theme& theme, double unit);

/// With its top row first. Where the sheet has nothing, the image is transparent.
QImage image_of(const Picture& picture, const Sheet& sheet, const ColourMap& colours, const Theme& theme, double unit);

}  // namespace idx::viewer
