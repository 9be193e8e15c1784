#include "shell/opacity_editor.hpp"

#include <QMouseEvent>
#include <QPainter>
#include <QPainterPath>
#include <algorithm>
#include <cmath>

#include "model/answers/questions.hpp"
#include "model/wording.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr int columns = 64;
constexpr double reach = 9;
constexpr double strip_height = 7;

}  // namespace

QImage colour_strip(const ColourMap& map) {
  QImage strip(128, 1, QImage::Format_RGB32);
  for (int x = 0; x < strip.width(); ++x) {
    const Colour colour = map.at((x + 0.5) / strip.width());
    strip.setPixel(x, 0, qRgb(colour[0], colour[1], colour[2]));
  }
  return strip;
}

OpacityEditor::OpacityEditor(Document& document) : document_(document) {
  setObjectName("Opacity");
  setAccessibleName("Opacity");
  setToolTip(
      "Opacity over the values, on their histogram.\nDrag a corner, click to add one, right-click to remove one.");
  setMouseTracking(true);
  setFixedHeight(112 + fontMetrics().height());
  document.watch([this] { refresh(); });
}

void OpacityEditor::showEvent(QShowEvent* /*event*/) {
  if (document_.is_open()) refresh();
}

void OpacityEditor::refresh() {
  const Input* input = document_.input(Role::colours);
  if (!isVisible() || !input) return;
  const Layer& layer = document_.state().colours();
  const std::vector<OpacityPoint> points = opacity_for(layer, input->scale, input->values);
  if (std::tie(points, input->scale, layer.colouring) != std::tie(points_, scale_, colouring_)) {
    if (points.size() != points_.size()) active_.reset();
    points_ = points;
    scale_ = input->scale;
    colouring_ = layer.colouring;
    update();
  }
  count(*input);
}

void OpacityEditor::count(const Input& input) {
  const std::tuple topic{input.quantity, document_.step(), scale_};
  if (!histogram_.outdated(document_, topic)) return;
  histogram_.cancel();
  counts_.clear();
  update();
  // Playback needs the source more.
  if (document_.playing() || !scale_.varies()) return;
  // No bins follow a symmetric log, so fine ones are gathered into its columns.
  const HistogramRequest request{.field = input.quantity.field,
                                 .step = document_.state().step,
                                 .component = input.quantity.component,
                                 .bins = scale_.kind() == Scale::symmetric_log ? 1024 * columns : columns,
                                 .range = scale_.range(),
                                 .logarithmic = scale_.kind() == Scale::log,
                                 .most_samples = 1 << 18};
  const auto gather = [this](const Histogram& histogram) {
    counts_.assign(columns, 0);
    for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
      const double fraction = (scale_.fraction(histogram.edges[bin]) + scale_.fraction(histogram.edges[bin + 1])) / 2;
      counts_[std::min(static_cast<int>(fraction * columns), columns - 1)] +=
          static_cast<double>(histogram.counts[bin]);
    }
    update();
  };
  histogram_.ask<Histogram>(document_, topic, histogram_of(request), {.done = gather});
}

QRectF OpacityEditor::area() const {
  return QRectF(rect()).adjusted(5, 5, -5, -fontMetrics().height() - strip_height - 8);
}

QPointF OpacityEditor::place_of(const OpacityPoint& point) const {
  return area().bottomLeft() + QPointF(point.fraction * area().width(), -point.opacity * area().height());
}

OpacityPoint OpacityEditor::point_at(const QPointF& place) const {
  return {std::clamp((place.x() - area().left()) / area().width(), 0.0, 1.0),
          std::clamp((area().bottom() - place.y()) / area().height(), 0.0, 1.0)};
}

std::optional<std::size_t> OpacityEditor::point_near(const QPointF& place) const {
  const auto distance = [&](const OpacityPoint& point) { return QLineF(place_of(point), place).length(); };
  const auto nearest = std::ranges::min_element(points_, {}, distance);
  if (nearest == points_.end() || distance(*nearest) > reach) return {};
  return nearest - points_.begin();
}

void OpacityEditor::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QRectF box = area();
  painter.fillRect(box, palette().base());
  const double most = counts_.empty() ? 0 : std::ranges::max(counts_);
  for (int column = 0; most > 0 && column < columns; ++column) {
    const QPointF top = place_of({1.0 * column / columns, std::log1p(counts_[column]) / std::log1p(most)});
    painter.fillRect(QRectF(top, place_of({(column + 1.0) / columns, 0})), palette().mid());
  }
  if (points_.empty()) return;

  QPolygonF curve{place_of({0, points_.front().opacity})};
  for (const OpacityPoint& point : points_) curve.push_back(place_of(point));
  curve.push_back(place_of({1, points_.back().opacity}));
  QPainterPath below;
  below.addPolygon(curve + QPolygonF{box.bottomRight(), box.bottomLeft()});
  const QImage strip = colour_strip(ColourMap(colouring_, scale_));
  painter.setRenderHint(QPainter::Antialiasing);
  painter.drawImage(QRectF(box.left(), box.bottom() + 5, box.width(), strip_height), strip);
  painter.save();
  painter.setClipPath(below);
  painter.setOpacity(0.7);
  painter.drawImage(box, strip);
  painter.restore();
  painter.setPen(QPen(palette().text(), 1.4));
  painter.drawPolyline(curve);
  for (std::size_t i = 0; i < points_.size(); ++i) {
    painter.setBrush(active_ == i ? palette().link() : palette().base());
    painter.drawEllipse(place_of(points_[i]), 3.8, 3.8);
  }
  draw_labels(painter);
}

void OpacityEditor::draw_labels(QPainter& painter) const {
  const QRectF line(area().left(), height() - fontMetrics().height(), area().width(), fontMetrics().height());
  const auto text = [&](double fraction) { return to_qt(value_text(scale_.range(), scale_.value(fraction))); };
  if (scale_.range().empty()) return;
  if (active_) {
    const OpacityPoint& point = points_[*active_];
    painter.drawText(line, Qt::AlignCenter,
                     QString("%1% at %2").arg(qRound(100 * point.opacity)).arg(text(point.fraction)));
    return;
  }
  painter.setPen(palette().color(QPalette::PlaceholderText));
  painter.drawText(line, Qt::AlignLeft, text(0));
  painter.drawText(line, Qt::AlignRight, text(1));
}

void OpacityEditor::store(const std::vector<OpacityPoint>& points) {
  document_.edit([&](State& state) { state.colours().opacity = points; }, "opacity");
}

void OpacityEditor::mousePressEvent(QMouseEvent* event) {
  if (points_.empty()) return;
  document_.end_gesture();
  std::vector<OpacityPoint> points = points_;
  std::optional<std::size_t> point = point_near(event->position());
  if (event->button() == Qt::RightButton && point && points.size() > 2) {
    points.erase(points.begin() + static_cast<std::ptrdiff_t>(*point));
    store(points);
  }
  if (event->button() != Qt::LeftButton) return;
  if (!point) {
    const OpacityPoint added = point_at(event->position());
    const auto after = std::ranges::upper_bound(points, added.fraction, {}, &OpacityPoint::fraction);
    point = after - points.begin();
    points.insert(after, added);
    store(points);
  }
  if (*point < points_.size()) active_ = point;
  held_ = true;
}

void OpacityEditor::mouseMoveEvent(QMouseEvent* event) {
  if (!held_ || !active_) {
    active_ = point_near(event->position());
    return update();
  }
  std::vector<OpacityPoint> points = points_;
  const std::size_t i = *active_;
  points[i] = point_at(event->position());
  points[i].fraction = std::clamp(points[i].fraction, i > 0 ? points[i - 1].fraction : 0,
                                  i + 1 < points.size() ? points[i + 1].fraction : 1);
  store(points);
}

void OpacityEditor::mouseReleaseEvent(QMouseEvent* /*event*/) { held_ = false; }

void OpacityEditor::leaveEvent(QEvent* /*event*/) {
  if (!held_) active_.reset();
  update();
}

}  // namespace idx::viewer
