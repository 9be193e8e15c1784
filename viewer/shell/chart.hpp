#pragma once

#include <QWidget>
#include <functional>
#include <optional>
#include <vector>

#include "model/state/scale.hpp"

namespace idx::viewer {

/// Values over a rising coordinate. What is not finite leaves a gap.
struct Curve {
  QString x_name{};
  QString y_name{};
  std::vector<double> x{};  ///< For bars their edges, and so one more than there are values.
  std::vector<double> y{};
  bool log_x = false;

  bool bars() const { return x.size() > y.size(); }
};

/// Draws a curve with its axes, and tells the point under the mouse.
class Chart : public QWidget {
 public:
  Chart();

  void set_curve(Curve curve);
  /// In place of a curve.
  void set_note(const QString& note);
  void set_log_y(bool log);
  /// Draws a line through this point of the curve.
  void set_marked(std::optional<std::size_t> point);

  const Curve& curve() const { return curve_; }
  /// Where a point of the curve is drawn.
  QPointF place_of(std::size_t point) const;

  std::function<void(std::size_t)> clicked;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  void fit();
  QRectF area() const;
  std::optional<std::size_t> point_near(double x) const;
  void draw_axes(QPainter& painter) const;
  void draw_curve(QPainter& painter) const;
  void draw_reading(QPainter& painter, std::size_t point) const;

  Curve curve_;
  QString note_;
  bool log_y_ = false;
  ValueScale x_;
  ValueScale y_;
  int left_margin_ = 0;
  std::optional<std::size_t> marked_;
  std::optional<std::size_t> hovered_;
};

}  // namespace idx::viewer
