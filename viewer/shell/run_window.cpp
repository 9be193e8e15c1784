#include <QApplication>
#include <QOpenGLContext>
#include <QScreen>
#include <QSurfaceFormat>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "shell/canvas.hpp"
#include "shell/launch.hpp"
#include "shell/main_window.hpp"

namespace idx::viewer {
namespace {

constexpr QSize usual_size(1280, 820);

/// Without a display, QApplication prints advice on its plugins and aborts. It cannot be asked first, nor unwound.
void report_no_display(QtMsgType type, const QMessageLogContext& /*context*/, const QString& /*message*/) {
  if (type != QtFatalMsg) return;
  std::fputs("idx-viewer: cannot open a display; set DISPLAY, or write a picture with --screenshot FILE.png\n", stderr);
  std::_Exit(1);
}

}  // namespace

void run_window(Workers& workers, const std::optional<SourceAddress>& address, const Wishes& wishes,
                const std::optional<Viewport>& size) {
  QSurfaceFormat::setDefaultFormat(Canvas::defaultFormat());
  std::string name = "idx-viewer";
  int argc = 1;
  std::array<char*, 2> argv{name.data(), nullptr};
  qInstallMessageHandler(report_no_display);
  const QApplication application(argc, argv.data());
  QOpenGLContext trial;
  const bool usable = trial.create() && trial.format().version() >= Canvas::defaultFormat().version();
  qInstallMessageHandler(nullptr);
  if (!usable) {
    throw Error(ErrorCode::unsupported,
                "the display has no usable OpenGL; install a driver for OpenGL 3.2, or Mesa, or use --screenshot");
  }

  MainWindow window(workers);
  window.resize(size ? QSize(size->width, size->height) : usual_size.boundedTo(window.screen()->availableSize()));
  window.show();
  if (address) window.open(*address, wishes);
  QApplication::exec();
}

}  // namespace idx::viewer
