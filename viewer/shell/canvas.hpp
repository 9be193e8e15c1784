#pragma once

#include <QVTKOpenGLNativeWidget.h>

#include <QPointF>
#include <QTimer>
#include <memory>
#include <optional>

#include "model/picture.hpp"

namespace idx::viewer {

class Scene;

/// Shows the scene, and turns the mouse into camera moves. Places are as in model/camera.hpp.
class Canvas : public QVTKOpenGLNativeWidget {
  Q_OBJECT

 public:
  explicit Canvas(QWidget* parent);
  ~Canvas() override;

  /// Soon, and only the latest: drawing can take longer than the next change does to come.
  void draw_soon(std::shared_ptr<const Picture> picture, const Layer& layer, bool draft);

  /// The part that shows the data, in the screen's own pixels.
  Viewport viewport() const;
  bool dragging() const { return grip_.has_value(); }

 signals:
  /// `turning` is for the left button alone.
  void dragged(double x, double y, bool turning);
  void zoomed(double factor, double x, double y);
  void released();
  /// A frame is on the screen.
  void drawn(const std::shared_ptr<const idx::viewer::Picture>& picture, const idx::viewer::Layer& layer, bool draft);

 protected:
  bool event(QEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  void draw();
  QPointF place_of(const QPointF& position) const;

  std::unique_ptr<Scene> scene_;
  QTimer draw_timer_;
  std::shared_ptr<const Picture> picture_;
  Layer layer_;
  bool draft_ = false;
  std::optional<QPointF> grip_;  ///< Where the mouse was last, while a button is down.
};

}  // namespace idx::viewer
