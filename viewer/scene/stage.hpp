#pragma once

#include <QImage>
#include <memory>
#include <vector>

#include "model/pictures/picture.hpp"
#include "model/state/colour_map.hpp"

namespace idx::viewer {

/// A slice that stands in the volume's pane.
struct Card {
  Grid grid;
  QImage image;
};

/// What colours a solid.
struct Appearance {
  ColourMap volume_colours{Colouring{}};
  std::vector<OpacityPoint> opacity{};
  bool lighting = false;
  ColourMap surface_colours{Colouring{}};
  bool dark_background = false;

  bool operator==(const Appearance&) const = default;
};

/// One rendering.
struct Exposure {
  Camera camera{};
  Viewport viewport{};  ///< Of the whole picture.
  QRect tile{};         ///< The part to render, with rows counted from the top.
  bool coarse = false;  ///< Whether of the picture's whole_solid.
  double step = 1;      ///< Stretches the steps along the rays.
};

/// Renders the volume's pane with VTK, offscreen.
class Stage {
 public:
  /// Every OpenGL can draw a tile with sides this long.
  static constexpr int longest_tile = 2048;

  /// Throws if there is no usable OpenGL.
  Stage();
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  /// Keeps on the GPU whatever has not changed.
  void set(const std::shared_ptr<const Picture>& picture, const Appearance& appearance, const std::vector<Card>& cards);

  /// Moves the next texture or surface of the exposure to the GPU. False if all are there.
  bool load_next(const Exposure& exposure);

  /// Transparent where there is nothing. Throws if OpenGL fails.
  QImage render(const Exposure& exposure);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace idx::viewer
