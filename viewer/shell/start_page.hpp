#pragma once

#include <QWidget>
#include <functional>
#include <vector>

#include "model/state/state.hpp"

class QListWidget;

namespace idx::viewer {

class Settings;

/// What the window shows while nothing is open.
class StartPage : public QWidget {
 public:
  /// Each of `ways_in` gets a button. `open` takes a recent dataset, or a server with no dataset named.
  StartPage(const QList<QAction*>& ways_in, std::function<void(const SourceAddress&)> open);

  void show_recent(const Settings& settings);

 private:
  QListWidget* add_list(const QString& title, const std::vector<SourceAddress>& addresses, QLayout* layout);

  std::function<void(const SourceAddress&)> open_;
  std::vector<SourceAddress> datasets_;
  std::vector<SourceAddress> servers_;
  QListWidget* dataset_list_;
  QListWidget* server_list_;
};

}  // namespace idx::viewer
