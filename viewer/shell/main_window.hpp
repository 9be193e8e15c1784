#pragma once

#include <QMainWindow>
#include <QPointer>
#include <functional>
#include <optional>
#include <vector>

#include "shell/document.hpp"
#include "shell/plot_panel.hpp"
#include "shell/settings.hpp"

class QStackedWidget;
class QTabWidget;

namespace idx::viewer {

class Canvas;
class FieldPanel;
class Notice;
class StartPage;
class StatusBar;

/// Puts the panels round the canvas, and shows what the document has to say. menus.cpp defines its commands.
class MainWindow : public QMainWindow {
 public:
  /// `workers` and `settings` must outlive the window. The budgets may be other than those of the settings.
  MainWindow(Workers& workers, Settings& settings, const Budgets& budgets, Opener opener = open_source);
  ~MainWindow() override;

  Document& document() { return document_; }

 protected:
  bool event(QEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  using Test = std::function<bool()>;

  struct Command {
    QString text;
    QKeySequence keys{};
    QString icon{};
    QString tip{};
    std::function<void()> run{};
    Test enabled{};  ///< If absent, whenever a dataset is open. Otherwise only if this holds too.
    Test checked{};
    bool always = false;  ///< It needs no dataset.
  };

  QAction* add_command(QMenu* menu, const Command& command);
  QAction* add_switch(QMenu* menu, const QString& text, const QString& tip, bool State::* flag);
  QAction* command(const QString& name) const;
  void add_file_menu();
  void add_recent_menu(QMenu* file);
  void add_export_commands(QMenu* file);
  void add_edit_menu();
  void add_view_menu();
  void add_camera_commands(QMenu* view);
  void add_option_commands(QMenu* view);
  void add_time_menu();
  void add_inspect_menu();
  void add_help_menu();
  void add_tool_bar();
  QWidget* make_workspace();

  Document::Listeners listeners();
  void refresh();
  void show_trouble();
  void show_plot(std::optional<PlotKind> kind);
  void show_question(const std::optional<SshQuestion>& question);
  void edit_settings();

  Settings& settings_;
  Document document_;
  std::vector<std::function<void()>> command_updates_;
  Canvas* canvas_;
  FieldPanel* fields_;
  PlotPanel* plots_;
  QTabWidget* inspector_;
  StatusBar* status_;
  QStackedWidget* pages_;
  StartPage* start_ = nullptr;
  QToolBar* tools_ = nullptr;
  Notice* message_;  ///< What has happened.
  Notice* trouble_;  ///< What is the case, for as long as it is.
  QString trouble_text_;
  SourceAddress last_server_;
  QPointer<QDialog> question_;
};

}  // namespace idx::viewer
