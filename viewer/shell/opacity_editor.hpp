#pragma once

#include <QWidget>
#include <optional>
#include <tuple>
#include <vector>

#include "model/state/colour_map.hpp"
#include "shell/document.hpp"

namespace idx::viewer {

/// The colours of a map from left to right, one pixel high.
QImage colour_strip(const ColourMap& map);

/// Edits the volume's transfer function, as corners over the histogram of the step's values.
class OpacityEditor : public QWidget {
 public:
  explicit OpacityEditor(Document& document);

  const std::vector<OpacityPoint>& points() const { return points_; }
  /// How many samples lie in each of the equal parts of the colour bar. Empty until they are counted.
  const std::vector<double>& counts() const { return counts_; }
  QPointF place_of(const OpacityPoint& point) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  void count(const Input& input);
  QRectF area() const;
  std::optional<std::size_t> point_near(const QPointF& place) const;
  OpacityPoint point_at(const QPointF& place) const;
  void store(const std::vector<OpacityPoint>& points);
  void draw_labels(QPainter& painter) const;

  Document& document_;
  StandingQuestion<std::tuple<Quantity, StepEntry, ValueScale>> histogram_{false};
  std::vector<OpacityPoint> points_;
  std::vector<double> counts_;
  ValueScale scale_;
  Colouring colouring_;
  std::optional<std::size_t> active_;  ///< Under the mouse, or held.
  bool held_ = false;
};

}  // namespace idx::viewer
