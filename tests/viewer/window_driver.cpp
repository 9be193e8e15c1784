#include "window_driver.hpp"

#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QDropEvent>
#include <QFileDialog>
#include <QListView>
#include <QMimeData>
#include <QPushButton>
#include <QScrollArea>
#include <QSettings>
#include <QTest>
#include <QTreeView>
#include <algorithm>
#include <stdexcept>

#include "shell/canvas.hpp"
#include "shell/dialogs.hpp"
#include "shell/main_window.hpp"
#include "shell/widgets.hpp"

namespace idx::test {

using namespace viewer;

namespace {

constexpr int patience_ms = 60'000;

[[noreturn]] void give_up(const QString& why) { throw std::runtime_error(why.toStdString()); }

template <class Widget>
Widget* visible(const QWidget& window, const QString& name) {
  for (Widget* candidate : window.findChildren<Widget*>(name)) {
    if (candidate->isVisible()) return candidate;
  }
  return nullptr;
}

QList<QModelIndex> shown_rows(const QAbstractItemView& view, const QModelIndex& parent = {}) {
  QList<QModelIndex> rows;
  const auto* tree = qobject_cast<const QTreeView*>(&view);
  for (int row = 0; row < view.model()->rowCount(parent); ++row) {
    if (tree && tree->isRowHidden(row, parent)) continue;
    rows.push_back(view.model()->index(row, 0, parent));
    if (tree && tree->isExpanded(rows.back())) rows += shown_rows(view, rows.back());
  }
  return rows;
}

/// QTest's own would move the real pointer.
void send_move(QWidget& widget, const QPoint& place, Qt::MouseButtons buttons) {
  QMouseEvent move(QEvent::MouseMove, place, widget.mapToGlobal(place), Qt::NoButton, buttons, {});
  QApplication::sendEvent(&widget, &move);
}

}  // namespace

int with_application(int argc, char** argv, const std::function<int()>& work) {
  const QTemporaryDir home;
  qputenv("XDG_CACHE_HOME", home.filePath("cache").toLocal8Bit());
  for (const auto format : {QSettings::IniFormat, QSettings::NativeFormat})
    QSettings::setPath(format, QSettings::UserScope, home.path());
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  const QApplication application(argc, argv);
  apply_theme(ThemeChoice::dark);
  return work();
}

WindowDriver::WindowDriver(const QSize& size, const Budgets& budgets, Opener opener)
    : settings_(std::make_unique<Settings>()),
      window_(std::make_unique<MainWindow>(workers_, *settings_, budgets, gate->opener(std::move(opener)))) {
  // Away from the real pointer, which starts in the middle of the screen.
  QCursor::setPos(10'000, 10'000);
  window_->resize(size);
  window_->show();
  window_->activateWindow();
  if (!QTest::qWaitForWindowActive(window_.get(), patience_ms)) give_up("the window did not appear");
}

WindowDriver::~WindowDriver() {
  window_.reset();
  gate->block_steps(false);
  gate->allow_bricks(Gate::all);
}

QWidget& WindowDriver::window() const { return *window_; }
Canvas& WindowDriver::canvas() const { return *static_cast<Canvas*>(window_->findChild<QWidget*>("Canvas")); }
Document& WindowDriver::document() const { return window_->document(); }

QWidget* WindowDriver::find(const QString& name) const { return visible<QWidget>(*window_, name); }

QWidget& WindowDriver::widget(const QString& name) const {
  if (!QTest::qWaitFor([&] { return find(name) != nullptr; }, patience_ms)) give_up("there is no " + name + " in view");
  return *find(name);
}

QString WindowDriver::text(const QString& name) const {
  const QWidget* found = find(name);
  if (!found) return {};
  for (const char* property : {"currentText", "text"}) {
    if (found->property(property).isValid()) return found->property(property).toString();
  }
  return found->findChild<QLabel*>()->text();
}

QStringList WindowDriver::rows(const QString& name) const {
  QStringList texts;
  for (const QModelIndex& row : shown_rows(dynamic_cast<QAbstractItemView&>(widget(name)))) {
    QStringList cells;
    for (QModelIndex cell = row; cell.isValid(); cell = cell.siblingAtColumn(cell.column() + 1)) {
      cells.push_back(cell.data(cell.data().isValid() ? Qt::DisplayRole : Qt::AccessibleTextRole).toString().trimmed());
    }
    texts.push_back(cells.join(" | "));
  }
  return texts;
}

void WindowDriver::wait_until(const std::function<bool()>& holds) const {
  if (QTest::qWaitFor(holds, patience_ms)) return;
  give_up("waited in vain; the window says: " +
          QStringList{text("Status"), text("Message"), text("Trouble"), text("Note")}.join(" / "));
}

void WindowDriver::wait_for_text(const QString& name, const QString& part) const {
  try {
    wait_until([&] { return text(name).contains(part); });
  } catch (const std::runtime_error& error) {
    give_up(name + " is '" + text(name) + "', without '" + part + "': " + error.what());
  }
}

void WindowDriver::open(const SourceAddress& address, const Wishes& wishes) const {
  document().open(address, wishes);
  wait_for_final();
}

void WindowDriver::drop(const std::string& path) const {
  QMimeData files;
  files.setUrls({QUrl::fromLocalFile(to_qt(path))});
  QDragEnterEvent enter(QPointF(300, 300), Qt::CopyAction | Qt::MoveAction, &files, Qt::LeftButton, {});
  QApplication::sendEvent(window_.get(), &enter);
  if (!enter.isAccepted()) give_up("the window refused the file");
  QDropEvent release({300, 300}, Qt::CopyAction | Qt::MoveAction, &files, Qt::LeftButton, {});
  QApplication::sendEvent(window_.get(), &release);
  wait_until([&] { return document().opening() != nullptr || document().is_open() || find("Message") != nullptr; });
}

void WindowDriver::command(const QString& name) const {
  auto* action = window_->findChild<QAction*>(name);
  if (!action || !action->isEnabled()) give_up("the command " + name + " cannot be chosen");
  action->trigger();
}

void WindowDriver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) const {
  window_->activateWindow();
  wait_until([&] { return window_->isActiveWindow(); });
  QTest::keyClick(window_->focusWidget() ? window_->focusWidget() : window_.get(), key, modifiers);
}

void WindowDriver::click(const QString& name) const {
  QWidget& target = widget(name);
  QApplication::processEvents();
  QTest::mouseClick(&target, Qt::LeftButton, {}, {std::min(8, target.width() / 2), target.height() / 2});
}

void WindowDriver::click_row(const QString& name, int row) const {
  auto& view = dynamic_cast<QAbstractItemView&>(widget(name));
  const QModelIndex index = shown_rows(view).value(row);
  if (!index.isValid()) give_up(name + " has too few rows");
  view.scrollTo(index);
  QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
}

void WindowDriver::choose(const QString& list, const QString& entry) const {
  auto& box = dynamic_cast<QComboBox&>(widget(list));
  const int row = box.findText(entry);
  if (row < 0) give_up(list + " has no " + entry);
  box.setCurrentIndex(row);
  emit box.activated(row);
}

void WindowDriver::type(const QString& name, const QString& text, bool enter) const {
  QWidget& target = widget(name);
  QTest::keyClick(&target, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&target, Qt::Key_Backspace);
  QTest::keyClicks(&target, text);
  if (enter) QTest::keyClick(&target, Qt::Key_Return);
}

void WindowDriver::proceed(const QString& dialog) const {
  QTest::mouseClick(dynamic_cast<Dialog&>(widget(dialog)).button(), Qt::LeftButton);
}

void WindowDriver::choose_file(const std::string& path) const {
  wait_until([&] { return visible<QFileDialog>(*window_, {}) != nullptr; });
  auto* dialog = visible<QFileDialog>(*window_, {});
  // Typing would race with the list of completions, which takes over the keys when it opens.
  dialog->findChild<QLineEdit*>()->setText(to_qt(path));
  static_cast<QDialog*>(dialog)->accept();
}

QPoint WindowDriver::place_of(const Vector3& position, Pane pane) const {
  const Pixel pixel = Projection(document().description(), state(), document().page(), pane).pixel_of(position).value();
  return (QPointF(pixel.x - 0.5, pixel.y - 0.5) / canvas().devicePixelRatioF()).toPoint();
}

QPoint WindowDriver::middle(Pane pane) const {
  const Area area = document().page().panes.at(pane);
  return QPoint(area.x + area.width / 2, area.y + area.height / 2) / canvas().devicePixelRatioF();
}

void WindowDriver::point_at(const QPoint& place) const { send_move(canvas(), place, {}); }

void WindowDriver::click_at(const QPoint& place) const { QTest::mouseClick(&canvas(), Qt::LeftButton, {}, place); }

void WindowDriver::drag(const QPoint& from, const QPoint& to) const {
  QTest::mousePress(&canvas(), Qt::LeftButton, {}, from);
  for (const QPoint& place : {(from + to) / 2, to}) send_move(canvas(), place, Qt::LeftButton);
  QTest::mouseRelease(&canvas(), Qt::LeftButton, {}, to);
}

void WindowDriver::turn_wheel(int notches, const QPoint& place, Qt::KeyboardModifiers modifiers) const {
  QWheelEvent event(place, canvas().mapToGlobal(place), {}, {0, 120 * notches}, {}, modifiers, Qt::NoScrollPhase,
                    false);
  QApplication::sendEvent(&canvas(), &event);
}

QImage WindowDriver::picture(Pane pane) const {
  QEvent leave(QEvent::Leave);
  QApplication::sendEvent(&canvas(), &leave);
  const Area area = document().page().panes.at(pane);
  return canvas().grab().toImage().convertToFormat(QImage::Format_RGB32).copy(area.x, area.y, area.width, area.height);
}

QRgb WindowDriver::colour_at(const Vector3& position, Pane pane) const {
  const Area area = document().page().panes.at(pane);
  return picture(pane).pixel(place_of(position, pane) - QPoint(area.x, area.y));
}

double WindowDriver::wrong_share(const Painting& wanted, Pane pane) const {
  const Projection projection(document().description(), state(), document().page(), pane);
  const QImage image = picture(pane);
  int compared = 0;
  int wrong = 0;
  // The frame may cover the outermost pixels.
  for (int y = 2; y < image.height() - 2; ++y) {
    for (int x = 2; x < image.width() - 2; ++x) {
      const std::optional<Colour> colour =
          wanted(projection.position_at({projection.area().x + x + 0.5, projection.area().y + y + 0.5}));
      compared += colour ? 1 : 0;
      wrong += colour && !has_colour(image.pixel(x, y), *colour) ? 1 : 0;
    }
  }
  if (compared < 1000) give_up("hardly any of the slice is in view");
  return static_cast<double>(wrong) / compared;
}

bool has_colour(QRgb pixel, const Colour& colour) {
  return std::max({std::abs(qRed(pixel) - colour[0]), std::abs(qGreen(pixel) - colour[1]),
                   std::abs(qBlue(pixel) - colour[2])}) <= 2;
}

int count_pixels(const QImage& image, const std::function<bool(QRgb)>& counts) {
  const QImage plain = image.convertToFormat(QImage::Format_RGB32);
  const auto* pixels = reinterpret_cast<const QRgb*>(plain.constBits());
  return static_cast<int>(std::count_if(pixels, pixels + plain.width() * plain.height(), counts));
}

QRect extent_of(const QImage& image, const std::function<bool(QRgb)>& counts) {
  QRect extent;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      if (counts(image.pixel(x, y))) extent |= QRect(x, y, 1, 1);
    }
  }
  return extent;
}

bool is_coloured(QRgb pixel) { return QColor(pixel).hsvSaturation() > 100 && QColor(pixel).value() > 50; }

Colour colour_of(double fraction, const std::string& map) { return ColourMap({.map = map}).at(fraction); }

}  // namespace idx::test
