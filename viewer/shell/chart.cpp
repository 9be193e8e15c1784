#include "shell/chart.hpp"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <limits>

#include "model/wording.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr int most_y_ticks = 6;
constexpr std::size_t most_dots = 80;

Range range_of(const std::vector<double>& values, bool positive_only) {
  Range range;
  for (const double value : values) {
    if (std::isfinite(value) && (value > 0 || !positive_only)) range.include({value, value});
  }
  return range;
}

}  // namespace

Chart::Chart() {
  setObjectName("Chart");
  setMouseTracking(true);
  setMinimumHeight(130);
}

void Chart::set_curve(Curve curve) {
  curve_ = std::move(curve);
  note_.clear();
  fit();
}

void Chart::set_note(const QString& note) {
  curve_ = {};
  note_ = note;
  fit();
}

void Chart::set_log_y(bool log) {
  log_y_ = log;
  fit();
}

void Chart::set_marked(std::optional<std::size_t> point) {
  if (std::exchange(marked_, point) != point) update();
}

void Chart::fit() {
  hovered_.reset();
  x_ = ValueScale(range_of(curve_.x, curve_.log_x), curve_.log_x ? Scale::log : Scale::linear);
  Range heights = range_of(curve_.y, log_y_);
  if (curve_.bars()) heights.min = log_y_ ? 0.5 : 0;
  y_ = ValueScale(heights, log_y_ ? Scale::log : Scale::linear);
  left_margin_ = 0;
  for (int most = 2; most <= most_y_ticks; ++most) {
    for (const Tick& tick : ticks_of(y_, most)) {
      left_margin_ = std::max(left_margin_, fontMetrics().horizontalAdvance(to_qt(tick.label)));
    }
  }
  update();
}

QRectF Chart::area() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).adjusted(left_margin_ + 20, line + 16, -24, -2 * line - 12);
}

QPointF Chart::place_of(std::size_t point) const {
  const QRectF box = area();
  const double x = (x_.fraction(curve_.x[point]) + x_.fraction(curve_.x[point + (curve_.bars() ? 1 : 0)])) / 2;
  const double value = curve_.y[point];
  const double y = std::isfinite(value) && (value > 0 || !log_y_) ? y_.fraction(value) : std::nan("");
  return {box.left() + x * box.width(), box.bottom() - y * box.height()};
}

std::optional<std::size_t> Chart::point_near(double x) const {
  std::optional<std::size_t> nearest;
  double least = std::numeric_limits<double>::max();
  for (std::size_t point = 0; point < curve_.y.size(); ++point) {
    const double distance = std::abs(place_of(point).x() - x);
    if (!(distance < least)) continue;
    least = distance;
    nearest = point;
  }
  return nearest;
}

void Chart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (curve_.y.empty()) {
    painter.setPen(palette().color(QPalette::PlaceholderText));
    painter.drawText(rect().adjusted(24, 0, -24, 0), Qt::AlignCenter | Qt::TextWordWrap, note_);
    return;
  }
  draw_axes(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  if (marked_ && *marked_ < curve_.y.size()) {
    painter.setPen(QPen(palette().color(QPalette::PlaceholderText), 1, Qt::DashLine));
    painter.drawLine(QLineF(place_of(*marked_).x(), area().top(), place_of(*marked_).x(), area().bottom()));
  }
  draw_curve(painter);
  if (hovered_) draw_reading(painter, *hovered_);
}

void Chart::draw_axes(QPainter& painter) const {
  const QRectF box = area();
  const int line = fontMetrics().height();
  const auto rule = [&](const QLineF& along, const QRectF& place, int alignment, const std::string& text) {
    painter.setPen(palette().color(QPalette::Midlight));
    painter.drawLine(along);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    painter.drawText(place, alignment | Qt::TextDontClip, to_qt(text));
  };
  for (const auto& [value, text] : ticks_of(y_, std::clamp(static_cast<int>(box.height() / line), 2, most_y_ticks))) {
    const double y = box.bottom() - y_.fraction(value) * box.height();
    rule({box.left(), y, box.right(), y}, {0, y - line, box.left() - 8, 2.0 * line}, Qt::AlignRight | Qt::AlignVCenter,
         text);
  }
  const int label_width = fontMetrics().horizontalAdvance(to_qt(value_text(x_.range(), x_.value(0.37)))) + 16;
  for (const auto& [value, text] : ticks_of(x_, std::max(2, static_cast<int>(box.width() / label_width)))) {
    const double x = box.left() + x_.fraction(value) * box.width();
    rule({x, box.top(), x, box.bottom()}, {x - 1, box.bottom() + 4, 2, 1.0 * line}, Qt::AlignCenter, text);
  }
  painter.setPen(palette().color(QPalette::Dark));
  painter.drawLine(box.bottomLeft(), box.bottomRight());
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(QRectF(12, 5, width(), line), Qt::TextSingleLine,
                   fontMetrics().elidedText(curve_.y_name, Qt::ElideRight, width() / 2));
  painter.drawText(QRectF(box.left(), box.bottom() + line + 6, box.width(), line), Qt::AlignCenter | Qt::TextSingleLine,
                   fontMetrics().elidedText(curve_.x_name, Qt::ElideRight, static_cast<int>(box.width())));
}

void Chart::draw_curve(QPainter& painter) const {
  const QRectF box = area();
  const QColor colour = palette().color(QPalette::Link);
  const auto drawn = [&](std::size_t point) { return point < curve_.y.size() && std::isfinite(place_of(point).y()); };
  painter.setBrush(colour);
  painter.setPen(QPen(colour, 1.6, Qt::SolidLine, Qt::RoundCap));
  for (std::size_t point = 0; point < curve_.y.size(); ++point) {
    if (!drawn(point)) continue;
    const QPointF place = place_of(point);
    if (curve_.bars()) {
      const auto edge = [&](std::size_t i) { return std::round(box.left() + x_.fraction(curve_.x[i]) * box.width()); };
      painter.fillRect(QRectF(QPointF(edge(point), place.y()), QPointF(edge(point + 1), box.bottom())), colour);
      continue;
    }
    // Single segments: stroking one long, jagged path takes far longer.
    if (drawn(point + 1)) painter.drawLine(place, place_of(point + 1));
    if (curve_.y.size() <= most_dots || !(drawn(point - 1) || drawn(point + 1))) painter.drawEllipse(place, 1.8, 1.8);
  }
}

void Chart::draw_reading(QPainter& painter, std::size_t point) const {
  const auto text = [](const ValueScale& scale, double value) {
    return std::isnan(value) ? "no value" : to_qt(value_text(scale.range(), value));
  };
  QString where = text(x_, curve_.x[point]);
  if (curve_.bars()) where += " to " + text(x_, curve_.x[point + 1]);
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(QRectF(0, 5, area().right(), fontMetrics().height()), Qt::AlignRight,
                   text(y_, curve_.y[point]) + " at " + where);
  painter.setBrush(palette().base());
  if (std::isfinite(place_of(point).y())) painter.drawEllipse(place_of(point), 3.5, 3.5);
}

void Chart::mouseMoveEvent(QMouseEvent* event) {
  hovered_ = point_near(event->position().x());
  update();
}

void Chart::mousePressEvent(QMouseEvent* event) {
  const std::optional<std::size_t> point = point_near(event->position().x());
  if (point && clicked) clicked(*point);
}

void Chart::leaveEvent(QEvent* /*event*/) {
  hovered_.reset();
  update();
}

}  // namespace idx::viewer
