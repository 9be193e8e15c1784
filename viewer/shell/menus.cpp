// The window's commands, in the order of its menus.

#include <QClipboard>
#include <QGuiApplication>
#include <QMenuBar>
#include <QTabWidget>
#include <QToolBar>
#include <QToolButton>
#include <algorithm>

#include "model/answers/python_code.hpp"
#include "shell/canvas.hpp"
#include "shell/dialogs.hpp"
#include "shell/export_dialogs.hpp"
#include "shell/field_panel.hpp"
#include "shell/main_window.hpp"
#include "shell/start_page.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

void copy_as_python(const Document& document) {
  const bool shows_damage =
      std::ranges::any_of(document.pictures(), [](const auto& shown) { return shown.second->status.damaged; });
  try {
    QGuiApplication::clipboard()->setText(QString::fromStdString(
        python_code(document.description(), document.state(), document.page().viewports(), shows_damage)));
  } catch (const Error& error) {
    document.tell(to_qt(error.what()));
  }
}

}  // namespace

QAction* MainWindow::add_command(QMenu* menu, const Command& command) {
  QAction* action = menu->addAction(command.text, command.keys, this, [this, run = command.run] {
    run();
    refresh();
  });
  const QString name = QString(command.text).remove('&').remove("…");
  const QString keys = command.keys.toString(QKeySequence::NativeText);
  action->setObjectName(name);
  action->setToolTip((command.tip.isEmpty() ? name : command.tip) + (keys.isEmpty() ? "" : "  (" + keys + ")"));
  action->setCheckable(command.checked != nullptr);
  if (!command.icon.isEmpty()) action->setIcon(icon(command.icon));
  action->setIconVisibleInMenu(false);
  menu->setToolTipsVisible(true);
  command_updates_.emplace_back([this, action, command] {
    const bool possible = command.always || document_.is_open();
    action->setEnabled(possible && (!command.enabled || command.enabled()));
    if (command.checked) action->setChecked(possible && command.checked());
  });
  return action;
}

QAction* MainWindow::add_switch(QMenu* menu, const QString& text, const QString& tip, bool State::* flag) {
  return add_command(menu, {.text = text,
                            .tip = tip,
                            .run = [this, flag] { document_.edit([&](State& state) { state.*flag ^= true; }); },
                            .checked = [this, flag] { return document_.state().*flag; }});
}

QAction* MainWindow::command(const QString& name) const { return findChild<QAction*>(name); }

void MainWindow::add_file_menu() {
  QMenu* file = menuBar()->addMenu("&File");
  const auto open = [this](const QString& title, const QString& filter) {
    return [=, this] {
      ask_file_to_open(this, title, filter, [this](const QString& path) { document_.open_file(path); });
    };
  };
  const auto connect_to = [this](const SourceAddress& server) { document_.open(last_server_ = server); };
  const auto browse = [this] {
    SourceAddress server = document_.state().source;
    server.dataset.clear();
    document_.open(server);
  };
  add_command(file, {"&Open a dataset…",
                     QKeySequence::Open,
                     "open",
                     {},
                     open("Open a dataset", "IDX datasets (*.idx)"),
                     {},
                     {},
                     true})
      ->setIconText("Open");
  add_command(file, {"&Connect to a server…",
                     {"Ctrl+K"},
                     "server",
                     {},
                     [=, this] { ask_for_server(this, last_server_, connect_to); },
                     {},
                     {},
                     true})
      ->setIconText("Connect");
  add_command(file, {"&Browse this server…", {"Ctrl+B"}, {}, "The server's other datasets", browse, [this] {
                       return document_.state().source.remote();
                     }});
  add_recent_menu(file);
  file->addSeparator();
  add_command(file, {"Open a saved s&tate…",
                     {"Ctrl+Shift+O"},
                     "slice",
                     {},
                     open("Open a saved state", "Saved states (*.json)"),
                     {},
                     {},
                     true});
  add_command(file, {"&Save the state…", QKeySequence::Save, {}, "As JSON that opens to the same picture", [this] {
                       export_state(this, document_);
                     }});
  file->addSeparator();
  add_export_commands(file);
  file->addSeparator();
  add_command(file, {"C&lose the dataset", {"Ctrl+W"}, {}, {}, [this] { document_.close(); }});
  add_command(file, {.text = "&Quit", .keys = {"Ctrl+Q"}, .run = [this] { close(); }, .always = true})
      ->setMenuRole(QAction::QuitRole);
}

void MainWindow::add_recent_menu(QMenu* file) {
  QMenu* recent = file->addMenu("&Recent");
  connect(recent, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const SourceAddress& address : settings_.recent_datasets()) {
      QString text = to_qt(address.dataset) + (address.remote() ? " on " + server_name(address) : "");
      text = recent->fontMetrics().elidedText(text.replace('\t', ' '), Qt::ElideMiddle, 600);
      recent->addAction(text.replace('&', "&&"), this, [this, address] { document_.open(address); });
    }
    recent->addSeparator();
    const auto forget = [this] {
      settings_.forget_recent();
      start_->show_recent(settings_);
    };
    recent->addAction("Clear the list", this, forget)->setEnabled(!settings_.recent_datasets().empty());
  });
}

void MainWindow::add_export_commands(QMenu* file) {
  add_command(file, {"Export a &figure…", {"Ctrl+E"}, {}, "PNG or PDF at any size, from exact data", [this] {
                       export_figures(this, document_, FigureCount::one);
                     }});
  add_command(file, {"Export an &image sequence…",
                     {"Ctrl+Shift+E"},
                     {},
                     "A figure for each step",
                     [this] { export_figures(this, document_, FigureCount::for_each_step); },
                     [this] { return document_.description().steps.size() > 1; }});
  add_command(file, {"Export the &visible region…", {}, {}, "Its samples, for VTK or NumPy", [this] {
                       export_visible_region(this, document_);
                     }});
}

void MainWindow::add_edit_menu() {
  QMenu* edit = menuBar()->addMenu("&Edit");
  add_command(edit, {"&Undo", QKeySequence::Undo, "undo", "Undo the last change of the view",
                     [this] { document_.undo(); }, [this] { return document_.history().can_undo(); }});
  add_command(edit, {"&Redo",
                     {"Ctrl+Shift+Z"},
                     "redo",
                     {},
                     [this] { document_.redo(); },
                     [this] { return document_.history().can_redo(); }});
  edit->addSeparator();
  add_command(edit, {"Copy as &Python", {"Ctrl+Shift+C"}, {}, "Code that reads the samples in view", [this] {
                       copy_as_python(document_);
                     }});
  edit->addSeparator();
  add_command(edit, {"&Choose a field", {"/"}, {}, {}, [this] {
                       fields_->show();
                       fields_->focus_filter();
                     }});
  add_command(edit, {"Add an &expression", {"="}, {}, {}, [this] {
                       fields_->show();
                       fields_->focus_expression();
                     }});
  edit->addSeparator();
  add_command(edit, {.text = "&Settings…", .keys = {"Ctrl+,"}, .run = [this] { edit_settings(); }, .always = true})
      ->setMenuRole(QAction::PreferencesRole);
}

void MainWindow::add_view_menu() {
  QMenu* view = menuBar()->addMenu("&View");
  view->setObjectName("View menu");
  const auto add_layout = [&](Layout layout, const QString& text, const QString& icon_name, const QString& tip) {
    const auto choose = [this, layout] { document_.edit([&](State& state) { state.layout = layout; }); };
    add_command(view, {text,
                       {Qt::Key_1 + static_cast<int>(layout)},
                       icon_name,
                       tip,
                       choose,
                       [this, layout] { return layout == Layout::slice || !flat_axis(document_.description()); },
                       [this, layout] { return document_.state().layout == layout; }});
  };
  add_layout(Layout::slice, "&Slice", "slice", "One slice");
  add_layout(Layout::volume, "&Volume", "volume", "The volume");
  add_layout(Layout::linked, "&Linked", "linked", "Three linked slices, and the volume");
  view->addSeparator();
  add_camera_commands(view);
  view->addSeparator();
  add_option_commands(view);
  view->addSeparator();
  const auto toggle_panels = [this] {
    inspector_->setVisible(inspector_->isHidden());
    fields_->setHidden(inspector_->isHidden());
  };
  add_command(view, {"Side &panels", {"F9"}, {}, {}, toggle_panels, {}, [this] { return !inspector_->isHidden(); }});
  add_command(view, {"&Full screen",
                     {"F11"},
                     {},
                     {},
                     [this] { setWindowState(windowState() ^ Qt::WindowFullScreen); },
                     {},
                     [this] { return isFullScreen(); },
                     true});
}

void MainWindow::add_camera_commands(QMenu* view) {
  const Test solid = [this] { return !flat_axis(document_.description()); };
  const auto reset = [](State& state) {
    for (const Pane pane : state.panes()) state.camera(pane).reset();
  };
  add_command(view,
              {"&Reset the camera", {"R"}, "fit", "Show the whole dataset", [=, this] { document_.edit(reset); }});
  for (int axis = 0; axis < 3; ++axis) {
    const auto turn = [this, axis](State& state) {
      if (state.layout == Layout::slice) {
        state.slice_pane = static_cast<Pane>(axis);
        return;
      }
      const Camera camera = Projection(document_.description(), state, document_.page(), Pane::volume).camera();
      state.camera(Pane::volume) = looking_along(camera, document_.description(), axis);
    };
    add_command(view, {QString("Along &") + QChar('x' + axis),
                       {Qt::Key_X + axis},
                       {},
                       "Turn the slice or the volume's camera to this axis",
                       [=, this] { document_.edit(turn); },
                       solid});
  }
  for (const int by : {1, -1}) {
    const auto move = [this, by](State& state) {
      move_slice(state, document_.description(), canvas_->pointed_slice(), by);
    };
    add_command(view, {by > 0 ? "Next slice" : "Previous slice",
                       {by > 0 ? Qt::Key_Up : Qt::Key_Down},
                       {},
                       {},
                       [=, this] { document_.edit(move, "slice"); },
                       [=, this] { return solid() && document_.state().layout != Layout::volume; }});
  }
}

void MainWindow::add_option_commands(QMenu* view) {
  add_switch(view, "&Axes", "Physical coordinates round the panes", &State::show_axes);
  add_switch(view, "Stored res&olution", "Overlay the level on which each place is stored", &State::show_resolution);
  add_switch(view, "Slices &in the volume", "Where the linked slices lie", &State::slices_in_volume);
  const auto toggle_transfer = [](State& state) {
    state.transfer = state.transfer == Transfer::exact ? Transfer::display : Transfer::exact;
  };
  add_command(view, {"Fast &transfer",
                     {},
                     {},
                     "The server rounds values for the screen by at most one shade. Readings and exports stay exact.",
                     [=, this] { document_.edit(toggle_transfer); },
                     [this] { return document_.state().source.remote(); },
                     [this] { return document_.state().transfer == Transfer::display; }});
  QMenu* backgrounds = view->addMenu("&Background");
  for (const auto& entry : {std::pair{Background::automatic, "As the &window"},
                            {Background::light, "&White"},
                            {Background::dark, "&Dark"}}) {
    const Background background = entry.first;
    add_command(backgrounds,
                {.text = entry.second,
                 .run = [=, this] { document_.edit([&](State& state) { state.background = background; }); },
                 .checked = [=, this] { return document_.state().background == background; }});
  }
}

void MainWindow::add_time_menu() {
  QMenu* time = menuBar()->addMenu("&Time");
  const auto last = [this] { return std::ssize(document_.description().steps) - 1; };
  const Test has_earlier = [this] { return document_.step_place() > 0; };
  const Test has_later = [=, this] { return document_.step_place() < last(); };
  QAction* play = add_command(time, {"&Play",
                                     {Qt::Key_Space},
                                     "play",
                                     "Play or pause",
                                     [this] { document_.set_playing(!document_.playing()); },
                                     [=, this] { return last() > 0 || document_.playing(); },
                                     [this] { return document_.playing(); }});
  connect(play, &QAction::toggled, this, [play](bool playing) { play->setIcon(icon(playing ? "pause" : "play")); });
  time->addSeparator();
  add_command(time, {"&Next step",
                     {Qt::Key_Right},
                     "next",
                     {},
                     [this] { document_.go_to_step(document_.step_place() + 1); },
                     has_later});
  add_command(time, {"Pre&vious step",
                     {Qt::Key_Left},
                     "previous",
                     {},
                     [this] { document_.go_to_step(document_.step_place() - 1); },
                     has_earlier});
  add_command(time, {"F&irst step", {Qt::Key_Home}, {}, {}, [this] { document_.go_to_step(0); }, has_earlier});
  add_command(time, {"&Last step", {Qt::Key_End}, {}, {}, [=, this] { document_.go_to_step(last()); }, has_later});
  time->addSeparator();
  const auto toggle_follow = [this] {
    document_.set_playing(false);
    document_.edit([](State& state) { state.follow = !state.follow; });
  };
  add_command(
      time,
      {"&Follow", {"F"}, "follow", "Show each step as a running simulation commits it", toggle_follow, {}, [this] {
         return document_.state().follow;
       }});
}

void MainWindow::add_inspect_menu() {
  QMenu* inspect = menuBar()->addMenu("&Inspect");
  const auto add_tool = [&](Tool tool, PlotKind kind, Command command) {
    command.run = [=, this] { show_plot(kind); };
    command.checked = [=, this] { return canvas_->tool() == tool; };
    return add_command(inspect, command);
  };
  add_command(inspect, {"&Navigate",
                        {Qt::Key_Escape},
                        "pointer",
                        "Drag to pan a slice or to turn the volume",
                        [this] { canvas_->set_tool(Tool::navigate); },
                        {},
                        [this] { return canvas_->tool() == Tool::navigate; }});
  add_tool(Tool::line, PlotKind::line,
           {"Plot along a &line", {"L"}, "line", "Drag across a slice to plot along that line"})
      ->setIconText("Line");
  add_tool(Tool::point, PlotKind::history,
           {"Plot a &point's history", {"P"}, "point", "Click on a slice to plot that sample through all steps"})
      ->setIconText("History");
  inspect->addSeparator();
  const Test counting = [this] { return plots_->kind() == PlotKind::histogram; };
  add_command(inspect, {"&Histogram",
                        {"H"},
                        "histogram",
                        "How the step's values are distributed",
                        [=, this] { show_plot(counting() ? std::nullopt : std::optional(PlotKind::histogram)); },
                        {},
                        counting});
  const Test finding = [this] { return !inspector_->isHidden() && inspector_->currentIndex() == 1; };
  const auto toggle_find = [=, this] {
    inspector_->setCurrentIndex(finding() ? 0 : 1);
    inspector_->show();
  };
  QAction* find = add_command(inspect, {"&Find",
                                        QKeySequence::Find,
                                        "find",
                                        "Find extremes, NaNs or threshold crossings in all steps",
                                        toggle_find,
                                        {},
                                        finding});
  connect(inspector_, &QTabWidget::currentChanged, find, [=] { find->setChecked(finding()); });
}

void MainWindow::add_help_menu() {
  QMenu* help = menuBar()->addMenu("&Help");
  add_command(help,
              {.text = "&Mouse and keys", .keys = {"F1"}, .run = [this] { show_gestures(this); }, .always = true});
  add_command(help, {.text = "&About idx-viewer", .run = [this] { show_about(this); }, .always = true})
      ->setMenuRole(QAction::AboutRole);
}

void MainWindow::add_tool_bar() {
  tools_ = addToolBar("Tools");
  tools_->setMovable(false);
  tools_->setIconSize({20, 20});
  tools_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  for (const QStringList& group : QList<QStringList>{{"Open a dataset", "Connect to a server"},
                                                     {"Undo", "Redo", "Reset the camera"},
                                                     {"Slice", "Volume", "Linked"},
                                                     {"Navigate", "Plot along a line", "Plot a point's history"},
                                                     {"Histogram", "Find"}}) {
    if (!tools_->actions().empty()) tools_->addSeparator();
    for (const QString& name : group) tools_->addAction(command(name));
  }
  for (const char* name : {"Undo", "Redo", "Reset the camera"}) {
    qobject_cast<QToolButton*>(tools_->widgetForAction(command(name)))->setToolButtonStyle(Qt::ToolButtonIconOnly);
  }
  auto* gap = new QWidget;
  gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  tools_->addWidget(gap);

  auto* exports = new QMenu("Export", this);
  exports->setIcon(icon("export"));
  for (const char* name :
       {"Export a figure", "Export an image sequence", "Export the visible region", "Copy as Python", "Save the state"})
    exports->addAction(command(name));
  tools_->addAction(exports->menuAction());
  qobject_cast<QToolButton*>(tools_->widgetForAction(exports->menuAction()))->setPopupMode(QToolButton::InstantPopup);
}

}  // namespace idx::viewer
