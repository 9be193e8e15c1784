#pragma once

#include <QPainter>
#include <optional>
#include <string>

#include "model/state/colour_map.hpp"
#include "model/state/page.hpp"

namespace idx::viewer {

QColor colour_of(const Colour& colour, int alpha = 255);
QRectF rect_of(const Area& area);
inline QPointF point_of(const Pixel& pixel) { return {pixel.x, pixel.y}; }

struct TextStyle {
  double size = 12;  ///< In the page's units.
  bool bold = false;
  bool faint = false;
  std::optional<Colour> colour{};  ///< In place of the theme's.
  /// The point of the text that lies at its place: 0, 0 is its upper left corner and 1, 1 its lower right one.
  QPointF anchor{0, 0.5};
  double room = 1e6;  ///< In pixels. Wider text gets smaller, and then loses its middle.
};

/// Lines and text on a page. Places are in device pixels, and widths and sizes in the page's units. Text is always
/// plain, in whatever script.
class Pen {
 public:
  Pen(QPainter& painter, const Theme& theme, double unit) : painter_(painter), theme_(theme), unit_(unit) {}

  QPainter& painter() const { return painter_; }
  const Theme& theme() const { return theme_; }
  double unit() const { return unit_; }
  /// In whole pixels, so that upright and level lines are sharp.
  double hairline() const;

  void line(const QLineF& line, const QColor& colour, double width = 1, Qt::PenStyle style = Qt::SolidLine);
  /// The part of a line in space that shows.
  void line(const Projection& view, const Vector3& from, const Vector3& to, const QColor& colour, double width = 1,
            Qt::PenStyle style = Qt::SolidLine);
  /// Just outside the rectangle.
  void frame(const QRectF& rect, const QColor& colour);

  QSizeF size_of(const std::string& text, const TextStyle& style) const;
  /// Returns its width.
  double text(const std::string& text, const QPointF& at, const TextStyle& style);
  /// In as many lines as fit the rectangle. Returns their height.
  double paragraph(const std::string& text, const QRectF& rect, const TextStyle& style, Qt::Alignment alignment = {});

 private:
  QFont font_for(const QString& text, const TextStyle& style) const;
  void use(const QFont& font, const TextStyle& style);

  QPainter& painter_;
  const Theme& theme_;
  double unit_;
};

/// The part of a line in space that lies before the eye and inside the area.
std::optional<QLineF> visible_part(const Projection& view, Vector3 from, Vector3 to);

/// A tick's label with a proper minus sign.
std::string typeset(std::string label);

}  // namespace idx::viewer
