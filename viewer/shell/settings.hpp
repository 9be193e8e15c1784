#pragma once

#include <QThreadPool>
#include <QVariant>
#include <vector>

#include "model/budgets.hpp"
#include "model/state/state.hpp"
#include "shell/theme.hpp"

namespace idx::viewer {

/// What the viewer remembers from one run to the next. It is read once, and written in the background.
class Settings {
 public:
  Settings();

  ThemeChoice theme() const { return theme_; }
  void set_theme(ThemeChoice theme);

  const Budgets& budgets() const { return budgets_; }
  void set_budgets(const Budgets& budgets);

  /// The latest first.
  const std::vector<SourceAddress>& recent_datasets() const { return recent_; }
  /// Those of the recent datasets, each once and with no dataset named.
  std::vector<SourceAddress> recent_servers() const;
  void remember(const SourceAddress& address);
  void forget_recent();

 private:
  void store(const QString& key, const QVariant& value);
  void store_recent();

  ThemeChoice theme_ = ThemeChoice::system;
  Budgets budgets_;
  std::vector<SourceAddress> recent_;
  QThreadPool writer_;
};

/// The last part of the dataset's path.
QString dataset_name(const SourceAddress& address);
/// The host, or else the connection file. Empty for local files.
QString server_name(const SourceAddress& address);

}  // namespace idx::viewer
