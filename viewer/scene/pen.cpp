#include "scene/pen.hpp"

#include <QFontMetricsF>
#include <algorithm>
#include <cmath>

namespace idx::viewer {
namespace {

constexpr double least_shrink = 0.6;

}  // namespace

QColor colour_of(const Colour& colour, int alpha) { return {colour[0], colour[1], colour[2], alpha}; }

QRectF rect_of(const Area& area) { return QRect(area.x, area.y, area.width, area.height); }

double Pen::hairline() const { return std::max(1.0, std::round(0.9 * unit_)); }

void Pen::line(const QLineF& line, const QColor& colour, double width, Qt::PenStyle style) {
  const double pixels = width * hairline();
  const auto sharp = [&](double at) { return std::round(at - pixels / 2) + pixels / 2; };
  QLineF drawn = line;
  if (std::abs(line.dx()) < 1e-3) drawn.translate(sharp(line.x1()) - line.x1(), 0);
  if (std::abs(line.dy()) < 1e-3) drawn.translate(0, sharp(line.y1()) - line.y1());
  painter_.setPen(QPen(colour, pixels, style, Qt::FlatCap));
  painter_.drawLine(drawn);
}

void Pen::line(const Projection& view, const Vector3& from, const Vector3& to, const QColor& colour, double width,
               Qt::PenStyle style) {
  if (const std::optional<QLineF> part = visible_part(view, from, to)) line(*part, colour, width, style);
}

void Pen::frame(const QRectF& rect, const QColor& colour) {
  const double half = hairline() / 2;
  painter_.setPen(QPen(colour, hairline(), Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter_.setBrush(Qt::NoBrush);
  painter_.drawRect(rect.adjusted(-half, -half, half, half));
}

QFont Pen::font_for(const QString& text, const TextStyle& style) const {
  QFont font;
  font.setBold(style.bold);
  // Hinting would make widths depend on the device, and subpixel colours have no place in a figure.
  font.setHintingPreference(QFont::PreferVerticalHinting);
  font.setStyleStrategy(QFont::NoSubpixelAntialias);
  const double size = style.size * unit_;
  font.setPixelSize(std::max(1, static_cast<int>(std::lround(size))));
  const double width = QFontMetricsF(font).horizontalAdvance(text);
  if (width > style.room) {
    font.setPixelSize(
        std::max(1, static_cast<int>(std::max(least_shrink * size, font.pixelSize() * style.room / width - 0.2))));
  }
  return font;
}

void Pen::use(const QFont& font, const TextStyle& style) {
  painter_.setFont(font);
  painter_.setPen(colour_of(style.colour.value_or(style.faint ? theme_.faint_text : theme_.text)));
}

QSizeF Pen::size_of(const std::string& text, const TextStyle& style) const {
  const QString letters = QString::fromStdString(text);
  const QFontMetricsF metrics(font_for(letters, style));
  return {std::min(style.room, metrics.horizontalAdvance(letters)), metrics.capHeight()};
}

double Pen::text(const std::string& text, const QPointF& at, const TextStyle& style) {
  const QFont font = font_for(QString::fromStdString(text), style);
  const QFontMetricsF metrics(font);
  const QString letters = metrics.elidedText(QString::fromStdString(text), Qt::ElideMiddle, style.room + 1);
  const double width = metrics.horizontalAdvance(letters);
  use(font, style);
  painter_.drawText(QPointF(std::round(at.x() - style.anchor.x() * width),
                            std::round(at.y() + (1 - style.anchor.y()) * metrics.capHeight())),
                    letters);
  return width;
}

double Pen::paragraph(const std::string& text, const QRectF& rect, const TextStyle& style, Qt::Alignment alignment) {
  use(font_for({}, style), style);
  QTextOption option(alignment);
  option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  const QString letters = QString::fromStdString(text);
  painter_.drawText(rect, letters, option);
  return std::min(rect.height(), painter_.boundingRect(rect, letters, option).height());
}

std::optional<QLineF> visible_part(const Projection& view, Vector3 from, Vector3 to) {
  const Camera& camera = view.camera();
  if (!camera.parallel) {
    const Vector3 forward = axes_of(camera).forward;
    const double nearest = 0.02 * length(camera.focal_point - camera.position);
    const double a = dot(from - camera.position, forward) - nearest;
    const double b = dot(to - camera.position, forward) - nearest;
    if (a < 0 && b < 0) return std::nullopt;
    if (a < 0 || b < 0) (a < 0 ? from : to) = from + a / (a - b) * (to - from);
  }
  const std::optional<Pixel> first = view.pixel_of(from);
  const std::optional<Pixel> last = view.pixel_of(to);
  if (!first || !last) return std::nullopt;
  const QLineF line(point_of(*first), point_of(*last));
  const QRectF rect = rect_of(view.area());
  Range inside{0, 1};
  const auto cut = [&](double start, double change, double lo, double hi) {
    if (change == 0 && (start < lo || start > hi)) inside = {};
    if (change == 0) return;
    inside = {std::max(inside.min, ((change > 0 ? lo : hi) - start) / change),
              std::min(inside.max, ((change > 0 ? hi : lo) - start) / change)};
  };
  cut(line.x1(), line.dx(), rect.left(), rect.right());
  cut(line.y1(), line.dy(), rect.top(), rect.bottom());
  if (inside.empty()) return std::nullopt;
  return QLineF(line.pointAt(inside.min), line.pointAt(inside.max));
}

std::string typeset(std::string label) {
  for (std::size_t at = label.find('-'); at != std::string::npos; at = label.find('-')) label.replace(at, 1, "−");
  return label;
}

}  // namespace idx::viewer
