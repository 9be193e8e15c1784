#include "shell/main_window.hpp"

#include <QFileDialog>
#include <QHBoxLayout>
#include <QInputDialog>
#include <QLabel>
#include <QMenuBar>
#include <QStatusBar>
#include <QToolBar>
#include <QVBoxLayout>

#include "model/wording.hpp"
#include "shell/canvas.hpp"
#include "shell/message_bar.hpp"

namespace idx::viewer {
namespace {

/// A volume is planned again once its camera has been still for this long: its textures take a while to join.
constexpr int rest_ms = 150;

}  // namespace

MainWindow::MainWindow(Workers& workers, Opener opener, const Budgets& budgets)
    : workers_(workers),
      opener_(std::move(opener)),
      budgets_(budgets),
      canvas_(new Canvas(this)),
      controls_(new Controls(this)),
      message_(new MessageBar(canvas_)),
      welcome_(new QLabel("Open a dataset, or connect to an idx-server.")),
      status_(new QLabel) {
  setWindowTitle("idx-viewer");
  setCentralWidget(new QWidget);
  auto* columns = new QHBoxLayout(centralWidget());
  columns->setContentsMargins({});
  columns->setSpacing(0);
  columns->addWidget(controls_);
  columns->addWidget(canvas_, 1);

  // These float over the picture, so that it keeps its size when they come and go.
  welcome_->setAlignment(Qt::AlignCenter);
  welcome_->setStyleSheet("color: #a5aab4;");
  auto* overlay = new QVBoxLayout(canvas_);
  overlay->addWidget(welcome_, 1);
  overlay->addWidget(message_, 0, Qt::AlignBottom);

  status_->setObjectName("Status");
  status_->setTextFormat(Qt::PlainText);
  status_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  status_->setIndent(8);
  statusBar()->addWidget(status_, 1);

  add_actions();
  connect_canvas();
  connect(controls_, &Controls::edited, this, &MainWindow::edit);
  rest_timer_.setSingleShot(true);
  rest_timer_.setInterval(rest_ms);
  connect(&rest_timer_, &QTimer::timeout, this, &MainWindow::request);
  show_status();
}

// The canvas outlives the members that its signals lead to.
MainWindow::~MainWindow() { canvas_->disconnect(this); }

void MainWindow::add_actions() {
  QMenu* file = menuBar()->addMenu("&File");
  QAction* open_action = file->addAction("&Open…", QKeySequence::Open, this, [this] {
    ask_for_file("Open a dataset", "IDX datasets (*.idx);;All files (*)",
                 [this](std::string path) { open({.dataset = std::move(path)}); });
  });
  QAction* connect_action = file->addAction("&Connect…", QKeySequence("Ctrl+K"), this, [this] {
    ask_for_file("Choose the server's connection file", "All files (*)",
                 [this](std::string path) { open({.connection_file = std::move(path)}); });
  });
  file->addSeparator();
  file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);
  QAction* reset_action = menuBar()->addMenu("&View")->addAction(
      "&Reset camera", QKeySequence("Ctrl+R"), this, [this] { edit([](Layer& layer) { layer.camera.reset(); }); });

  QToolBar* tools = addToolBar("Tools");
  tools->setMovable(false);
  tools->addActions({open_action, connect_action});
  tools->addSeparator();
  tools->addAction(reset_action);
  setContextMenuPolicy(Qt::NoContextMenu);
}

void MainWindow::connect_canvas() {
  connect(canvas_, &Canvas::dragged, this, [this](double x, double y, bool turning) {
    move_camera([&](const Camera& camera) {
      return turning && state_.layers.front().mode == Mode::volume ? orbited(camera, x, y) : panned(camera, x, y);
    });
  });
  connect(canvas_, &Canvas::zoomed, this, [this](double factor, double x, double y) {
    move_camera([&](const Camera& camera) { return zoomed(camera, *description_, factor, x, y); });
  });
  connect(canvas_, &Canvas::released, this, &MainWindow::refresh);
  connect(canvas_, &Canvas::resized, this, [this] {
    rest_timer_.start();
    refresh();
  });
  connect(canvas_, &Canvas::drawn, this,
          [this](const std::shared_ptr<const Picture>& picture, const Layer& layer, bool draft) {
            drawn_ = picture;
            drawn_sharply_for_ = draft ? std::nullopt : std::optional(layer);
            welcome_->hide();
            show_status();
          });
}

void MainWindow::ask_for_file(const QString& title, const QString& filter,
                              const std::function<void(std::string)>& chosen) {
  auto* dialog = new QFileDialog(this, title, {}, filter);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(QFileDialog::ExistingFile);
  connect(dialog, &QFileDialog::fileSelected, this, [chosen](const QString& path) { chosen(path.toStdString()); });
  dialog->open();
}

void MainWindow::ask_for_dataset(const News& news) {
  QStringList names;
  for (const std::string& name : news.choices) names.push_back(QString::fromStdString(name));
  auto* dialog = new QInputDialog(this);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Choose a dataset");
  dialog->setLabelText("The server has these datasets:");
  dialog->setOption(QInputDialog::UseListViewForComboBoxItems);
  dialog->setComboBoxItems(names);
  connect(dialog, &QInputDialog::textValueSelected, this,
          [this, file = news.address.connection_file, wishes = wishes_](const QString& name) {
            open({name.toStdString(), file}, wishes);
          });
  dialog->open();
}

void MainWindow::open(const SourceAddress& address, const Wishes& wishes) {
  const auto notify = [this] { QMetaObject::invokeMethod(this, &MainWindow::read_news, Qt::QueuedConnection); };
  opening_ = std::make_unique<Session>(workers_, opener_, address, notify, budgets_);
  wishes_ = wishes;
  message_->hide();
  show_status();
}

void MainWindow::read_news() {
  if (opening_) {
    const News news = opening_->take_news();
    if (news.description) adopt(news);
    if (news.error) message_->show_message(news.error->what());
    if (!news.choices.empty()) ask_for_dataset(news);
    if (news.description || news.error || !news.choices.empty()) opening_.reset();
  }
  if (session_) {
    News news = session_->take_news();
    if (news.picture) picture_ = std::move(news.picture);
    if (news.error) {
      message_->show_message(news.error->what());
      requested_.reset();
    }
  }
  refresh();
}

/// A wish that cannot be met still opens the dataset, where the controls show what there is to choose from.
void MainWindow::adopt(const News& news) {
  Layer layer;
  try {
    layer = first_layer(*news.description, news.address);
    layer = first_layer(*news.description, news.address, wishes_);
  } catch (const std::exception& error) {
    message_->show_message(error.what());
    if (layer.field.empty()) return;
  }
  state_.layers = {layer};
  description_ = news.description;
  session_ = std::move(opening_);
  requested_.reset();
  setWindowTitle(QString::fromStdString(news.address.dataset) + " – idx-viewer");
  controls_->set_dataset(description_);
  controls_->set_layer(layer);
  request();
}

void MainWindow::edit(const LayerEdit& change) {
  if (!session_) return;
  change(state_.layers.front());
  controls_->set_layer(state_.layers.front());
  message_->hide();
  request();
}

void MainWindow::move_camera(const std::function<Camera(const Camera&)>& move) {
  if (!session_) return;
  Layer& layer = state_.layers.front();
  layer.camera = move(camera_of(*description_, layer, canvas_->viewport()));
  if (layer.mode == Mode::slice) return request();
  rest_timer_.start();
  refresh();
}

Request MainWindow::wanted() const {
  Request request{state_.layers.front(), canvas_->viewport()};
  // The scene applies the colours, so new ones need no new picture.
  request.layer.colour_map.clear();
  return request;
}

void MainWindow::request() {
  rest_timer_.stop();
  if (session_ && requested_ != wanted()) {
    requested_ = wanted();
    session_->show(*requested_);
  }
  refresh();
}

void MainWindow::refresh() {
  if (session_ && picture_) {
    const bool more_to_come = requested_ && (picture_->request != *requested_ || !picture_->status.final);
    canvas_->draw_soon(picture_, state_.layers.front(), canvas_->dragging() || rest_timer_.isActive() || more_to_come);
  }
  show_status();
}

/// It speaks of what is on the screen, and so says "Final" only once that has been drawn.
void MainWindow::show_status() {
  std::string text = "No dataset";
  if (opening_) {
    text = "Opening…";
  } else if (session_ && !requested_) {
    text = drawn_ ? "Stopped by an error: this is the last picture that arrived" : "Stopped by an error";
  } else if (session_ && (!drawn_ || drawn_->description != description_)) {
    text = "Loading";
  } else if (session_) {
    const bool current = drawn_->request == wanted() && drawn_sharply_for_ == state_.layers.front();
    text = status_text(*drawn_, current && drawn_->status.final);
  }
  status_->setText(QString::fromStdString(text));
}

}  // namespace idx::viewer
