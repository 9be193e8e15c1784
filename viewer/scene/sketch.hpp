#pragma once

#include <vtkNew.h>
#include <vtkSmartPointer.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "scene/colour_map.hpp"

class vtkPolyData;
class vtkRenderer;
class vtkTextActor;

namespace idx::viewer {

/// In pixels from the lower left corner.
using Point = std::array<double, 2>;

enum class Align : std::uint8_t { left, centre, right };

struct TextStyle {
  double size = 13;  ///< In pixels.
  Colour colour = colours::text;
  Align align = Align::left;
  bool bold = false;
};

/// Flat shapes and text in a renderer, drawn anew for each frame.
class Sketch {
 public:
  /// What the window must be set to, so that a point of a font is a pixel.
  static constexpr int dots_per_inch = 72;

  explicit Sketch(vtkRenderer& renderer);
  ~Sketch();
  Sketch(const Sketch&) = delete;
  Sketch& operator=(const Sketch&) = delete;

  void clear();
  void rectangle(const Point& lower_left, const Point& upper_right, const Colour& colour);
  void line(const Point& from, const Point& to, double width, const Colour& colour);
  /// Centred on `at` in height. Text that is wider than `room` gets smaller. Returns its width.
  double text(const std::string& text, const Point& at, const TextStyle& style, double room);

 private:
  void quad(const std::array<Point, 4>& corners, const Colour& colour);

  vtkRenderer& renderer_;
  vtkNew<vtkPolyData> shapes_;
  /// They are used again in the same order, so text that stays the same is not rasterized again.
  std::vector<vtkSmartPointer<vtkTextActor>> texts_;
  std::size_t used_texts_ = 0;
};

}  // namespace idx::viewer
