#include "shell/theme.hpp"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QStyleHints>
#include <QSvgRenderer>
#include <array>

namespace idx::viewer {
namespace {

struct Shade {
  QPalette::ColorRole role;
  QRgb light;
  QRgb dark;
};

/// The style sheet has no bevels, so their roles name flat colours.
constexpr std::array shades{
    Shade{QPalette::Window, 0xf5f6f8, 0x22252b},
    Shade{QPalette::Base, 0xffffff, 0x181a1f},
    Shade{QPalette::AlternateBase, 0xf5f6f8, 0x1d2025},
    Shade{QPalette::Button, 0xffffff, 0x414651},
    Shade{QPalette::WindowText, 0x1d2129, 0xe4e6eb},
    Shade{QPalette::Text, 0x1d2129, 0xe4e6eb},
    Shade{QPalette::ButtonText, 0x1d2129, 0xe4e6eb},
    Shade{QPalette::ToolTipBase, 0xffffff, 0x181a1f},
    Shade{QPalette::ToolTipText, 0x1d2129, 0xe4e6eb},
    Shade{QPalette::PlaceholderText, 0x646b78, 0x9aa1ad},
    Shade{QPalette::Highlight, 0x1f6fd6, 0x3478d8},
    Shade{QPalette::HighlightedText, 0xffffff, 0xffffff},
    Shade{QPalette::Link, 0x175bb5, 0x6aa8f7},
    Shade{QPalette::Light, 0xd6e5fa, 0x2b4262},     // What is selected.
    Shade{QPalette::Midlight, 0xe7e9ee, 0x2e323a},  // What is under the mouse.
    Shade{QPalette::Mid, 0xd5d8df, 0x393e48},       // Borders.
    Shade{QPalette::Dark, 0xa9aeb8, 0x626875},      // What is disabled.
};

bool system_is_dark() {
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
  return QGuiApplication::styleHints()->colorScheme() != Qt::ColorScheme::Light;
#else
  return true;
#endif
}

class TintedIcon : public QIconEngine {
 public:
  explicit TintedIcon(QString name) : name_(std::move(name)) {}

  QIconEngine* clone() const override { return new TintedIcon(name_); }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    const QPalette::ColorRole usual = state == QIcon::On ? QPalette::Link : QPalette::Text;
    const QColor colour = QApplication::palette().color(mode == QIcon::Disabled ? QPalette::Dark : usual);
    const QString key = QString("icon %1 %2 %3x%4").arg(name_, colour.name()).arg(size.width()).arg(size.height());
    QPixmap result;
    if (size.isEmpty() || QPixmapCache::find(key, &result)) return result;
    result = QPixmap(size);
    result.fill(Qt::transparent);
    QPainter painter(&result);
    QSvgRenderer(":/icons/" + name_ + ".svg").render(&painter);
    painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
    painter.fillRect(result.rect(), colour);
    painter.end();
    QPixmapCache::insert(key, result);
    return result;
  }

  void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State state) override {
    painter->drawPixmap(area, pixmap(area.size() * painter->device()->devicePixelRatioF(), mode, state));
  }

 private:
  QString name_;
};

}  // namespace

void apply_theme(ThemeChoice choice) {
  const bool dark = choice == ThemeChoice::system ? system_is_dark() : choice == ThemeChoice::dark;
  QPalette palette;
  for (const Shade& shade : shades) palette.setColor(shade.role, dark ? shade.dark : shade.light);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(QPalette::Disabled, role, palette.color(QPalette::Dark));
  }
  // A sheet reads the palette once, when it is set.
  qApp->setStyleSheet({});
  QApplication::setStyle("Fusion");
  QApplication::setPalette(palette);
  QFile sheet(":/viewer.qss");
  if (sheet.open(QFile::ReadOnly)) qApp->setStyleSheet(sheet.readAll());
}

bool theme_is_dark() { return QApplication::palette().color(QPalette::Window).lightness() < 128; }

QIcon icon(const QString& name) { return QIcon(new TintedIcon(name)); }

}  // namespace idx::viewer
