#include <QApplication>
#include <QScreen>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "shell/launch.hpp"
#include "shell/main_window.hpp"

namespace idx::viewer {
namespace {

constexpr QSize usual_size(1360, 860);

/// Without a display, QApplication prints advice on its plugins and aborts. It cannot be asked first, nor unwound.
void report_no_display(QtMsgType type, const QMessageLogContext& /*context*/, const QString& /*message*/) {
  if (type != QtFatalMsg) return;
  std::fputs("idx-viewer: cannot open a display; set DISPLAY, or write a picture with --screenshot FILE.png\n", stderr);
  std::_Exit(1);
}

}  // namespace

void run_window(Workers& workers, const Launch& launch) {
  std::string name = "idx-viewer";
  int argc = 1;
  std::array<char*, 2> argv{name.data(), nullptr};
  qInstallMessageHandler(report_no_display);
  const QApplication application(argc, argv.data());
  qInstallMessageHandler(nullptr);

  Settings settings;
  apply_theme(settings.theme());
  Budgets budgets = settings.budgets();
  budgets.ram_bytes = launch.ram_bytes.value_or(budgets.ram_bytes);
  budgets.gpu_bytes = launch.gpu_bytes.value_or(budgets.gpu_bytes);
  budgets.disk_bytes = launch.disk_bytes.value_or(budgets.disk_bytes);

  MainWindow window(workers, settings, budgets);
  window.resize(launch.size ? QSize(launch.size->width, launch.size->height)
                            : usual_size.boundedTo(window.screen()->availableSize()));
  if (launch.address) window.document().open(*launch.address, launch.wishes);
  window.show();
  QApplication::exec();
}

}  // namespace idx::viewer
