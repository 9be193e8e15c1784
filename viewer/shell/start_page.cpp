#include "shell/start_page.hpp"

#include <QAction>
#include <QBoxLayout>
#include <QListWidget>
#include <QPushButton>
#include <QShortcut>

#include "shell/settings.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr std::size_t most_datasets = 6;
constexpr std::size_t most_servers = 3;

QWidget* make_welcome(const QList<QAction*>& ways_in) {
  auto* logo = new QLabel;
  logo->setPixmap(QIcon(":/icons/idx-viewer.svg").pixmap(56));
  auto* welcome = new QWidget;
  welcome->setFixedWidth(270);
  auto* layout = new QVBoxLayout(welcome);
  layout->setContentsMargins({});
  layout->setSpacing(8);
  layout->addWidget(logo);
  layout->addWidget(make_label("idx-viewer", "title"));
  layout->addWidget(make_label("Slices and volumes of IDX datasets,\non this machine or on a cluster.", "faint"));
  layout->addSpacing(16);
  for (QAction* action : ways_in) {
    QPushButton* button = make_button(" " + action->text().remove('&'), [action] { action->trigger(); });
    button->setObjectName(action->objectName());
    button->setIcon(action->icon());
    button->setIconSize({20, 20});
    button->setToolTip(action->toolTip());
    layout->addWidget(button);
  }
  layout->addSpacing(4);
  layout->addWidget(make_label("Or drop a file on this window.", "faint"));
  layout->addStretch();
  return welcome;
}

QWidget* make_entry(const SourceAddress& address) {
  const bool server = address.dataset.empty();
  QString place = to_qt(server ? address.connection_file : address.dataset);
  if (server && address.ssh.empty()) place = "Connection file on this machine";
  if (server && place.isEmpty()) place = "The newest server there, through ssh";
  if (!server && address.remote())
    place = address.ssh.empty() ? place + " on " + server_name(address).section('/', -1)
                                : server_name(address) + ": " + place;
  auto* name = new ShortLabel("Name", "", Qt::ElideMiddle);
  name->setText(server ? server_name(address) : dataset_name(address));
  auto* where = new ShortLabel("Place", "faint", Qt::ElideMiddle);
  where->setText(place);
  auto* entry = new QWidget;
  entry->setAttribute(Qt::WA_TransparentForMouseEvents);
  auto* layout = new QVBoxLayout(entry);
  layout->setContentsMargins(6, 1, 6, 1);
  layout->setSpacing(1);
  layout->addWidget(name);
  layout->addWidget(where);
  return entry;
}

void fill(QListWidget* list, const std::vector<SourceAddress>& addresses, std::size_t most, const QString& none) {
  const int row_height = 2 * list->fontMetrics().height() + 14;
  list->clear();
  for (std::size_t i = 0; i < std::min(addresses.size(), most); ++i) {
    auto* item = new QListWidgetItem(list);
    item->setSizeHint({0, row_height});
    item->setData(Qt::AccessibleTextRole, to_qt(addresses[i].dataset) + " " + server_name(addresses[i]));
    list->setItemWidget(item, make_entry(addresses[i]));
  }
  if (addresses.empty()) (new QListWidgetItem(none, list))->setFlags(Qt::NoItemFlags);
  list->setFixedHeight(list->count() * row_height + 2);
}

}  // namespace

StartPage::StartPage(const QList<QAction*>& ways_in, std::function<void(const SourceAddress&)> open)
    : open_(std::move(open)) {
  setObjectName("StartPage");
  auto* recent = new QVBoxLayout;
  dataset_list_ = add_list("Recent datasets", datasets_, recent);
  recent->addSpacing(12);
  server_list_ = add_list("Recent servers", servers_, recent);
  recent->addStretch();

  auto* columns = new QHBoxLayout;
  columns->addStretch();
  columns->addWidget(make_welcome(ways_in));
  columns->addSpacing(64);
  columns->addLayout(recent);
  columns->addStretch();
  auto* layout = new QVBoxLayout(this);
  layout->addStretch(2);
  layout->addLayout(columns);
  layout->addStretch(3);
}

QListWidget* StartPage::add_list(const QString& title, const std::vector<SourceAddress>& addresses, QLayout* layout) {
  auto* list = new QListWidget;
  list->setObjectName(title);
  list->setFixedWidth(400);
  list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list->setSelectionMode(QAbstractItemView::SingleSelection);
  set_role(list, "plain");
  const auto open_current = [this, list, &addresses] {
    if (list->currentRow() >= 0 && !addresses.empty()) open_(SourceAddress(addresses[list->currentRow()]));
  };
  connect(list, &QListWidget::clicked, this, open_current);
  new QShortcut(Qt::Key_Return, list, this, open_current, Qt::WidgetShortcut);
  QLabel* heading = make_label(title, "heading");
  heading->setIndent(9);
  layout->addWidget(heading);
  layout->addWidget(list);
  return list;
}

void StartPage::show_recent(const Settings& settings) {
  datasets_ = settings.recent_datasets();
  servers_ = settings.recent_servers();
  fill(dataset_list_, datasets_, most_datasets, "Datasets that you open will be listed here.");
  fill(server_list_, servers_, most_servers, "Servers that you connect to will be listed here.");
}

}  // namespace idx::viewer
