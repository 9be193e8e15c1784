#pragma once

#include <QImage>
#include <QTemporaryDir>
#include <QWidget>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "gated_source.hpp"
#include "model/state/colour_map.hpp"
#include "shell/document.hpp"

namespace idx::viewer {
class Canvas;
class MainWindow;
class Settings;
}  // namespace idx::viewer

namespace idx::test {

/// Runs `work` in an application whose settings and caches lie in a temporary folder.
int with_application(int argc, char** argv, const std::function<int()>& work);

/// The real window, with its sources behind a gate, and a user's hands and eyes. Widgets go by their names, and
/// must be in view. What cannot be done, or does not happen in time, throws.
class WindowDriver {
 public:
  explicit WindowDriver(const QSize& size = {1000, 640}, const viewer::Budgets& budgets = {},
                        viewer::Opener opener = viewer::open_source);
  ~WindowDriver();

  QWidget& window() const;
  viewer::Canvas& canvas() const;
  viewer::Document& document() const;
  viewer::Settings& settings() const { return *settings_; }
  const viewer::State& state() const { return document().state(); }

  /// Null if none is in view.
  QWidget* find(const QString& name) const;
  /// Waits for it.
  QWidget& widget(const QString& name) const;
  /// Of a label, an edit or a list box, or of the first label inside. Empty if none is in view.
  QString text(const QString& name) const;
  /// Those of a list that are not hidden, with " | " between the columns.
  QStringList rows(const QString& name) const;

  void wait_until(const std::function<bool()>& holds) const;
  void wait_for_text(const QString& name, const QString& part) const;
  void wait_for_final() const { wait_for_text("Status", "Final"); }

  /// As the command line does. It waits for the final picture.
  void open(const viewer::SourceAddress& address, const viewer::Wishes& wishes = {}) const;
  void drop(const std::string& path) const;
  /// Picks it from its menu.
  void command(const QString& name) const;
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const;
  void click(const QString& name) const;
  void click_row(const QString& name, int row) const;
  void choose(const QString& list, const QString& entry) const;
  /// Replaces the text, and with `enter` presses that key.
  void type(const QString& name, const QString& text, bool enter = true) const;
  /// Presses the first button of a dialog.
  void proceed(const QString& dialog) const;
  void choose_file(const std::string& path) const;

  // Places are in the canvas.
  QPoint place_of(const Vector3& position, viewer::Pane pane = viewer::Pane::z) const;
  QPoint middle(viewer::Pane pane = viewer::Pane::z) const;
  void point_at(const QPoint& place) const;
  void click_at(const QPoint& place) const;
  void drag(const QPoint& from, const QPoint& to) const;
  void turn_wheel(int notches, const QPoint& place, Qt::KeyboardModifiers modifiers = {}) const;

  /// What is on the screen of a pane, with the mouse out of the way.
  QImage picture(viewer::Pane pane = viewer::Pane::z) const;
  QRgb colour_at(const Vector3& position, viewer::Pane pane = viewer::Pane::z) const;

  using Painting = std::function<std::optional<viewer::Colour>(const Vector3&)>;
  /// The share of a slice's pixels that do not have the colour wanted at their position, among those for which one
  /// is. Throws if they are few.
  double wrong_share(const Painting& wanted, viewer::Pane pane = viewer::Pane::z) const;

  std::shared_ptr<Gate> gate = std::make_shared<Gate>();

 private:
  viewer::Workers workers_;
  std::unique_ptr<viewer::Settings> settings_;
  std::unique_ptr<viewer::MainWindow> window_;
};

/// Within rounding.
bool has_colour(QRgb pixel, const viewer::Colour& colour);
int count_pixels(const QImage& image, const std::function<bool(QRgb)>& counts);
/// The smallest rectangle round the pixels that count.
QRect extent_of(const QImage& image, const std::function<bool(QRgb)>& counts);
/// Neither the background nor a line of the frame.
bool is_coloured(QRgb pixel);

viewer::Colour colour_of(double fraction, const std::string& map = "viridis");

inline Vector3 as_position(const Index3& sample) { return {1.0 * sample[0], 1.0 * sample[1], 1.0 * sample[2]}; }

/// A folder for datasets.
class Folder {
 public:
  std::string operator/(const QString& name) const { return folder_.filePath(name).toStdString(); }

 private:
  QTemporaryDir folder_;
};

}  // namespace idx::test
