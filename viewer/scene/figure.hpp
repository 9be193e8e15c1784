#pragma once

// Figures. They need a QGuiApplication, for which the platform "offscreen" is enough.

#include <memory>
#include <string>

#include "model/pictures/picture.hpp"

class QImage;

namespace idx::viewer {

/// Throws unless `path` ends in .png or .pdf, and a figure can have this size.
void check_figure(const std::string& path, const Viewport& size);

/// Draws the final pictures for figure_page(state, size).viewports(). It serves a whole sequence of figures.
class Figure {
 public:
  Figure();
  ~Figure();
  Figure(const Figure&) = delete;
  Figure& operator=(const Figure&) = delete;

  void begin(const State& state, const Viewport& size, const Pictures& pictures);
  /// Renders for a moment, and says whether there is more to render. It is for callers with an event loop: the next
  /// two do whatever is left. All three throw if the figure has a volume and there is no usable OpenGL.
  bool advance();

  QImage image();
  /// PNG, or PDF with real text and lines, by the extension. The file appears only once it is whole.
  void write(const std::string& path);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace idx::viewer
