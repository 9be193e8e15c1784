#pragma once

#include <memory>

#include "model/picture.hpp"

class vtkRenderWindow;

namespace idx::viewer {

/// Draws pictures into a VTK window, whether that is a widget's or an offscreen one.
class Scene {
 public:
  explicit Scene(vtkRenderWindow& window);
  ~Scene();
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  /// Renders the picture, with the camera and the colour map of `layer`, which may be newer than the picture. The
  /// picture keeps its own camera while the layer has another source, mode or axis. A `draft` trades sharpness for
  /// speed, as far as the earlier frames show that to be needed.
  void draw(const std::shared_ptr<const Picture>& picture, const Layer& layer, bool draft);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// Stops VTK from printing its own warnings, or opening a window for them.
void silence_vtk();

}  // namespace idx::viewer
