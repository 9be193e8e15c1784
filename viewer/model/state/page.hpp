#pragma once

// Where the panes, the title and the legend lie on the screen or in a figure, and what lies under a pixel.

#include <map>
#include <optional>

#include "model/state/camera.hpp"

namespace idx::viewer {

/// In device pixels from the page's upper left corner. The middle of the first pixel is at 0.5, 0.5.
struct Pixel {
  double x = 0;
  double y = 0;
};

struct Area {
  int x = 0;
  int y = 0;
  int width = 1;
  int height = 1;

  Viewport size() const { return {width, height}; }
  bool contains(const Pixel& at) const { return at.x >= x && at.x < x + width && at.y >= y && at.y < y + height; }

  bool operator==(const Area&) const = default;
};

/// The part of each pane that shows data, in device pixels.
using Viewports = std::map<Pane, Viewport>;

struct Page {
  Viewport size{};
  double unit = 1;  ///< The pixels in a unit of length. Text is about 13 units high.
  Area title{};
  Area legend{};
  std::map<Pane, Area> panes{};  ///< The parts that show data. Axes lie round them.

  Viewports viewports() const;
  std::optional<Pane> pane_at(const Pixel& pixel) const;

  bool operator==(const Page&) const = default;
};

/// For a widget of `size` device pixels. Its text has the same size in any window.
Page screen_page(const State& state, const Viewport& size, double device_pixel_ratio);

/// Its text grows with it, so a figure looks the same at any size.
Page figure_page(const State& state, const Viewport& size);

/// With -1, what a camera sees is turned over: from left to right, or from bottom to top. Cameras are right-handed in
/// the grid's frame, so only this can show a grid that is mirrored in the world.
struct Mirror {
  double across = 1;
  double upward = 1;
};

Mirror mirror_of(const Description& description, Pane pane);

/// Maps between physical space and the pixels of an area.
class Projection {
 public:
  Projection(const Camera& camera, const Area& area, const Mirror& mirror);
  Projection(const Description& description, const State& state, const Page& page, Pane pane);

  const Camera& camera() const { return camera_; }
  const Area& area() const { return area_; }
  const Mirror& mirror() const { return mirror_; }
  /// Those of the picture, after the mirror.
  const CameraAxes& axes() const { return axes_; }

  /// It may lie outside the area. Absent for a point behind the eye.
  std::optional<Pixel> pixel_of(const Vector3& position) const;
  /// The point in the focal plane, which for a slice is its own plane. `sample_at` gives the sample there.
  Vector3 position_at(const Pixel& pixel) const;
  /// The direction in which the camera looks at a point. Of any length.
  Vector3 sight_to(const Vector3& position) const;

  // Gestures. Put the result into state.camera(pane).
  Camera panned(const Pixel& from, const Pixel& to) const;
  Camera orbited(const Pixel& from, const Pixel& to) const;
  Camera zoomed(const Description& description, double factor, const Pixel& about) const;

 private:
  /// A move of the mouse, as the camera sees it.
  Pixel way(const Pixel& from, const Pixel& to) const;

  Camera camera_;
  CameraAxes axes_;
  Area area_;
  Mirror mirror_;
};

}  // namespace idx::viewer
