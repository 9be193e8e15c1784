#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/pictures/picture.hpp"
#include "model/state/colour_map.hpp"
#include "model/state/handles.hpp"

class QPainter;

namespace idx::viewer {

/// All that a scene shows.
struct Showing {
  /// It may be newer than the pictures. They then follow its cameras, colour maps and opacities, and keep their own
  /// field and step, in the legend too.
  State state{};
  Pictures pictures{};  ///< A pane without one stays empty.
  Page page{};
  Theme theme = light_theme;
  bool moving = false;            ///< The camera is on its way, so the volume's pane stays a draft.
  bool handles = false;           ///< Whether to draw what is there only for the mouse.
  std::optional<Handle> hover{};  ///< The handle to highlight.
  bool repeatable = false;        ///< No draft, and bands that ignore the clock, so that every run rounds alike.
};

/// Draws the panes, their axes and markers, the title and the legend. VTK renders the volume's pane offscreen, in
/// bands that each take a moment, and only that pane needs OpenGL. Needs a QGuiApplication, and keeps to its thread.
class Scene {
 public:
  Scene();
  ~Scene();
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  /// Cheap: it renders nothing.
  void show(Showing showing);

  /// Whether `paint` gives all that it ever will for the last `show`.
  bool settled() const;
  /// Until it is settled, renders the next part of the volume's pane: a draft of it all, or one band in full quality.
  void refine();

  /// In device pixels from the painter's origin.
  void paint(QPainter& painter) const;

  /// Why the volume's pane cannot be drawn, as it says itself too. Empty if it can.
  const std::string& problem() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace idx::viewer
