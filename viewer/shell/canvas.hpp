#pragma once

#include <QTimer>
#include <QWidget>
#include <cstdint>
#include <functional>
#include <optional>

#include "scene/scene.hpp"

namespace idx::viewer {

class Document;

/// What the left button does on a slice.
enum class Tool : std::uint8_t { navigate, line, point };

/// Moves a pane's plane by so many samples, but not out of the dataset.
void move_slice(State& state, const Description& description, Pane pane, std::int64_t by);

/// Shows the scene, and turns the mouse into edits of the state.
class Canvas : public QWidget {
 public:
  explicit Canvas(Document& document);

  Tool tool() const { return tool_; }
  void set_tool(Tool tool);

  /// The sample under the mouse, on a slice.
  std::optional<Index3> pointed_sample() const;
  /// The slice that keys move: that under the mouse, or else the state's.
  Pane pointed_slice() const;

  /// Whether the screen has the document's pictures, in full quality.
  bool up_to_date() const { return painted_ && !showing_.moving && scene_.settled(); }
  /// Why the volume cannot be drawn. Empty if it can.
  const std::string& problem() const { return scene_.problem(); }
  /// All that VTK's drawing has taken so far.
  std::int64_t rendering_nanoseconds() const { return rendering_nanoseconds_; }

  /// The mouse has moved, or a frame is on the screen.
  std::function<void()> changed = [] {};
  std::function<void()> point_picked = [] {};

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  /// A drag. Each move starts from the state at its beginning, so that no error adds up.
  struct Grip {
    State start;
    Pixel from;
    Pane pane;
    std::optional<Handle> handle;
    Qt::MouseButton button;
    bool shifted;
    bool moved = false;
  };

  void refresh();
  void refine();
  void drag(const Grip& grip, const Pixel& to);
  void pick_point(const Pixel& at);
  void zoom(double factor, const Pixel& about);
  void show_cursor();
  Pixel pixel_of(const QPointF& position) const;
  std::optional<Index3> sample_under(const Pixel& pixel) const;

  Document& document_;
  Scene scene_;
  Showing showing_;
  bool painted_ = false;
  std::int64_t rendering_nanoseconds_ = 0;
  QTimer refine_timer_;
  QTimer rest_timer_;  ///< Runs while the wheel keeps turning.
  Tool tool_ = Tool::navigate;
  std::optional<Grip> grip_;
  std::optional<Pixel> mouse_;
  int wheel_rest_ = 0;  ///< What a touchpad has turned short of a whole notch.
};

}  // namespace idx::viewer
