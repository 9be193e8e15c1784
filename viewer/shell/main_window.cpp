#include "shell/main_window.hpp"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QAbstractSlider>
#include <QComboBox>
#include <QDropEvent>
#include <QGridLayout>
#include <QMimeData>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabWidget>
#include <QToolBar>

#include "shell/canvas.hpp"
#include "shell/dialogs.hpp"
#include "shell/display_panel.hpp"
#include "shell/field_panel.hpp"
#include "shell/find_panel.hpp"
#include "shell/start_page.hpp"
#include "shell/status_bar.hpp"
#include "shell/timeline.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

/// Only the part at `stretching` grows with the window.
QSplitter* make_splitter(Qt::Orientation orientation, const QList<QWidget*>& parts, int stretching,
                         const QList<int>& sizes) {
  auto* splitter = new QSplitter(orientation);
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  for (QWidget* part : parts) splitter->addWidget(part);
  splitter->setStretchFactor(stretching, 1);
  splitter->setSizes(sizes);
  return splitter;
}

QString dropped_file(const QDropEvent& event) {
  const QList<QUrl> urls = event.mimeData()->urls();
  return urls.size() == 1 ? urls.front().toLocalFile() : QString();
}

/// Space and the arrows are shortcuts, unless the widget with the focus has a better use for them.
bool is_for_focus(const QKeyEvent& event, const QWidget* focus) {
  if (event.key() == Qt::Key_Space) {
    return qobject_cast<const QAbstractButton*>(focus) && focus->window()->testAttribute(Qt::WA_KeyboardFocusChange);
  }
  const bool vertical = event.key() == Qt::Key_Up || event.key() == Qt::Key_Down;
  const bool horizontal = event.key() == Qt::Key_Left || event.key() == Qt::Key_Right;
  if (qobject_cast<const QAbstractSlider*>(focus)) return vertical || horizontal;
  return vertical && (qobject_cast<const QAbstractItemView*>(focus) || qobject_cast<const QComboBox*>(focus));
}

}  // namespace

MainWindow::MainWindow(Workers& workers, Settings& settings, const Budgets& budgets, Opener opener)
    : settings_(settings),
      document_(workers, std::move(opener), budgets, listeners()),
      canvas_(new Canvas(document_)),
      fields_(new FieldPanel(document_)),
      plots_(new PlotPanel(document_, [this](std::optional<PlotKind> kind) { show_plot(kind); })),
      inspector_(new QTabWidget),
      status_(new StatusBar(document_, *canvas_)),
      pages_(new QStackedWidget),
      message_(new Notice("Message")),
      trouble_(new Notice("Trouble")) {
  setWindowIcon(QIcon(":/icons/idx-viewer.svg"));
  setAcceptDrops(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  setStatusBar(status_);
  add_file_menu();
  add_edit_menu();
  add_view_menu();
  add_time_menu();
  add_inspect_menu();
  add_help_menu();
  add_tool_bar();

  start_ = new StartPage({command("Open a dataset"), command("Connect to a server"), command("Open a saved state")},
                         [this](const SourceAddress& address) { document_.open(address); });
  start_->show_recent(settings_);
  pages_->addWidget(start_);
  pages_->addWidget(make_workspace());
  if (const std::vector<SourceAddress> servers = settings_.recent_servers(); !servers.empty())
    last_server_ = servers.front();

  // The notices float over the pages, so that the picture keeps its size when they come and go.
  setCentralWidget(new QWidget);
  auto* layers = new QGridLayout(centralWidget());
  layers->setContentsMargins({});
  layers->addWidget(pages_, 0, 0, 4, 3);
  layers->addWidget(trouble_, 1, 1);
  layers->addWidget(message_, 2, 1);
  layers->setRowStretch(0, 1);
  layers->setRowMinimumHeight(3, 56);
  layers->setColumnStretch(0, 4);
  layers->setColumnMinimumWidth(1, 560);
  layers->setColumnStretch(2, 5);

  canvas_->changed = [this] { status_->refresh(); };
  canvas_->point_picked = [this] { plots_->show_plot(PlotKind::history); };
  refresh();
}

// The widgets refer to the document, which as a member would go before them.
MainWindow::~MainWindow() {
  document_.close();
  canvas_->changed = [] {};
  qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
  delete status_;
  delete centralWidget();
}

QWidget* MainWindow::make_workspace() {
  inspector_->addTab(make_display_panel(document_), "Display");
  inspector_->addTab(new FindPanel(document_), "Find");
  const int letter = fontMetrics().horizontalAdvance('0');
  inspector_->setMinimumWidth(35 * letter);
  auto* middle = new QWidget;
  auto* layout = new QVBoxLayout(middle);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(make_splitter(Qt::Vertical, {canvas_, plots_}, 0, {300, 210}), 1);
  layout->addWidget(
      make_timeline(document_, {command("Previous step"), command("Play"), command("Next step")}, command("Follow")));
  return make_splitter(Qt::Horizontal, {fields_, middle, inspector_}, 1, {23 * letter, 600, 35 * letter});
}

Document::Listeners MainWindow::listeners() {
  const auto opened = [this] {
    const SourceAddress& source = document_.state().source;
    settings_.remember(source);
    if (source.remote()) last_server_ = source;
    const State& state = document_.state();
    plots_->show_plot(state.line    ? std::optional(PlotKind::line)
                      : state.point ? std::optional(PlotKind::history)
                                    : std::nullopt);
    canvas_->set_tool(Tool::navigate);
    canvas_->setFocus();
    refresh();
  };
  const auto choose = [this](const std::vector<std::string>& names) {
    QDialog* dialog = ask_for_dataset(this, server_name(*document_.opening()), names,
                                      [this](const std::string& name) { document_.choose(name); });
    connect(dialog, &QDialog::rejected, this, [this] { document_.cancel_opening(); });
  };
  return {.changed = [this] { refresh(); },
          .opened = opened,
          .message = [this](const QString& message) { message_->show_message(message); },
          .choices = choose,
          .question = [this](const std::optional<SshQuestion>& question) { show_question(question); }};
}

void MainWindow::refresh() {
  const bool open = document_.is_open();
  if (!open && pages_->currentWidget() != start_) start_->show_recent(settings_);
  tools_->setVisible(open);
  pages_->setCurrentIndex(open ? 1 : 0);
  // Qt drops a single [*] from a title.
  setWindowTitle(open ? dataset_name(document_.state().source).replace("[*]", "[*][*]") + " – idx-viewer"
                      : "idx-viewer");
  for (const auto& update : command_updates_) update();
  status_->refresh();
  show_trouble();
}

void MainWindow::show_trouble() {
  const SourceAddress* opening = document_.opening();
  const std::optional<ConnectionStatus>& connection = document_.activity().connection;
  QString text = to_qt(document_.problem());
  if (opening && opening->remote()) {
    text = opening->dataset.empty() ? "Connecting to " + server_name(*opening) + "…"
                                    : "Opening " + dataset_name(*opening) + " on " + server_name(*opening) + "…";
  } else if (connection && connection->state != ConnectionState::connected) {
    const bool trying = connection->state != ConnectionState::failed;
    text = QString("The server is lost%1. What has been loaded still works.\n%2")
               .arg(trying ? ", and the viewer is reconnecting" : "", as_sentence(to_qt(connection->text)));
  }
  // One that was dismissed stays away.
  if (std::exchange(trouble_text_, text) == text) return;
  if (opening && opening->remote())
    return trouble_->show_message(text, "Cancel", [this] { document_.cancel_opening(); });
  trouble_->show_message(text, "Try again", [this] { document_.retry(); });
}

void MainWindow::show_question(const std::optional<SshQuestion>& question) {
  if (question_) {
    question_->hide();
    question_->deleteLater();
  }
  const SourceAddress& address = document_.opening() ? *document_.opening() : document_.state().source;
  question_ = question ? ask_ssh_question(this, server_name(address), *question) : nullptr;
}

/// The plot along a line and that through time each come with the tool that feeds them.
void MainWindow::show_plot(std::optional<PlotKind> kind) {
  canvas_->set_tool(kind == PlotKind::line ? Tool::line : kind == PlotKind::history ? Tool::point : Tool::navigate);
  plots_->show_plot(kind);
  const auto clear_up = [&](State& state) {
    if (!kind) {
      state.line.reset();
      state.point.reset();
    }
    if (canvas_->tool() != Tool::navigate && state.layout == Layout::volume) state.layout = Layout::linked;
  };
  document_.edit(clear_up);
}

void MainWindow::edit_settings() {
  ask_for_settings(this, settings_.theme(), document_.budgets(), [this](ThemeChoice theme, const Budgets& budgets) {
    if (theme != settings_.theme()) apply_theme(theme);
    settings_.set_theme(theme);
    if (budgets == document_.budgets()) return;
    settings_.set_budgets(budgets);
    document_.set_budgets(budgets);
  });
}

bool MainWindow::event(QEvent* event) {
  if (event->type() == QEvent::ShortcutOverride && is_for_focus(*static_cast<QKeyEvent*>(event), focusWidget())) {
    event->accept();
    return true;
  }
  return QMainWindow::event(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (dropped_file(*event).isEmpty()) return;
  // A file manager deletes what it is told has been moved.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  document_.open_file(dropped_file(*event));
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

}  // namespace idx::viewer
