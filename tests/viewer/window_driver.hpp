#pragma once

#include <QApplication>
#include <QImage>
#include <QLabel>
#include <QTest>
#include <QWheelEvent>

#include "gated_source.hpp"
#include "shell/canvas.hpp"
#include "shell/main_window.hpp"

namespace idx::test {

/// The real window, with its sources behind a gate, and a user's hands and eyes.
class WindowDriver {
 public:
  static constexpr int patience_ms = 120'000;

  explicit WindowDriver(viewer::Workers& workers) : window(workers, gate->opener()) {
    window.resize(720, 480);
    window.show();
  }

  template <class Widget>
  Widget* widget(const QString& name = {}) const {
    return window.findChild<Widget*>(name);
  }

  viewer::Canvas* canvas() const { return widget<viewer::Canvas>(); }
  const viewer::Layer& layer() const { return window.state().layers.at(0); }
  QString status() const { return widget<QLabel>("Status")->text(); }

  /// Empty unless one is in view.
  QString message() const {
    const auto* label = widget<QLabel>("Message");
    return label->isVisible() ? label->text() : QString();
  }

  bool wait_for_status(const QString& part) const {
    return QTest::qWaitFor([&] { return status().contains(part); }, patience_ms);
  }

  QString wait_for_message() const {
    return QTest::qWaitFor([&] { return !message().isEmpty(); }, patience_ms) ? message() : "no message came";
  }

  /// What is on the screen of the data, without the title and the legend.
  QImage picture() const {
    const auto [width, height] = canvas()->viewport();
    const QImage all = canvas()->grabFramebuffer().convertToFormat(QImage::Format_RGB32);
    return all.copy(0, all.height() - height, width, height);
  }

  /// The middle of the data, in the canvas.
  QPoint middle() const {
    const auto [width, height] = canvas()->viewport();
    return {width / 2, canvas()->height() - height / 2};
  }

  void drag(const QPoint& by) const {
    QTest::mousePress(canvas(), Qt::LeftButton, {}, middle());
    QTest::mouseMove(canvas(), middle() + by / 2);
    QTest::mouseMove(canvas(), middle() + by);
    QTest::mouseRelease(canvas(), Qt::LeftButton, {}, middle() + by);
  }

  void turn_wheel(int notches, const QPoint& at) const {
    QWheelEvent event(at, canvas()->mapToGlobal(at), {}, {0, 120 * notches}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(canvas(), &event);
  }

  std::shared_ptr<Gate> gate = std::make_shared<Gate>();
  viewer::MainWindow window;
};

}  // namespace idx::test
