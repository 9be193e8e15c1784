#pragma once

#include <QMainWindow>
#include <QTimer>
#include <memory>

#include "model/session.hpp"
#include "shell/controls.hpp"

class QLabel;

namespace idx::viewer {

class Canvas;
class MessageBar;

/// Holds the state, lets the widgets edit it, asks the session for its picture, and has the canvas draw that.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  /// `workers` must outlive the window.
  explicit MainWindow(Workers& workers, Opener opener = open_source, const Budgets& budgets = {});
  ~MainWindow() override;

  /// Returns at once. What is open stays open, and in view, until the new source is.
  void open(const SourceAddress& address, const Wishes& wishes = {});

  const State& state() const { return state_; }

 private:
  void add_actions();
  void connect_canvas();
  void ask_for_file(const QString& title, const QString& filter, const std::function<void(std::string)>& chosen);
  void ask_for_dataset(const News& news);

  void read_news();
  void adopt(const News& news);
  void edit(const LayerEdit& change);
  void move_camera(const std::function<Camera(const Camera&)>& move);
  Request wanted() const;
  void request();
  void refresh();
  void show_status();

  Workers& workers_;
  Opener opener_;
  Budgets budgets_;
  Canvas* canvas_;
  Controls* controls_;
  MessageBar* message_;
  QLabel* welcome_;
  QLabel* status_;
  QTimer rest_timer_;  ///< Runs while a volume's camera keeps moving.

  State state_;
  std::shared_ptr<const Description> description_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<Session> opening_;
  Wishes wishes_;                           ///< For the source that is being opened.
  std::optional<Request> requested_;        ///< Absent once it has failed.
  std::shared_ptr<const Picture> picture_;  ///< The latest.
  std::shared_ptr<const Picture> drawn_;    ///< The one on the screen,
  std::optional<Layer> drawn_sharply_for_;  ///< and the layer that it was drawn with, unless as a draft.
};

}  // namespace idx::viewer
