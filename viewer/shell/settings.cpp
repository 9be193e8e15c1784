#include "shell/settings.hpp"

#include <QFileInfo>
#include <QSettings>
#include <QStandardPaths>
#include <algorithm>

namespace idx::viewer {
namespace {

constexpr std::size_t most_recent = 12;

QSettings stored_settings() { return {QSettings::IniFormat, QSettings::UserScope, "libidx", "idx-viewer"}; }

std::string absolute(const std::string& path) {
  return QFileInfo(QString::fromStdString(path)).absoluteFilePath().toStdString();
}

}  // namespace

Settings::Settings() {
  writer_.setMaxThreadCount(1);
  const QSettings stored = stored_settings();
  theme_ = static_cast<ThemeChoice>(std::clamp(stored.value("theme").toInt(), 0, static_cast<int>(ThemeChoice::dark)));
  const auto read_budget = [&](const char* key, std::uint64_t& bytes, std::uint64_t least) {
    if (stored.contains(key)) bytes = std::max<std::uint64_t>(stored.value(key).toULongLong(), least);
  };
  read_budget("ram_bytes", budgets_.ram_bytes, Budgets::least_ram_bytes);
  read_budget("gpu_bytes", budgets_.gpu_bytes, Budgets::least_gpu_bytes);
  read_budget("disk_bytes", budgets_.disk_bytes, 0);
  budgets_.disk_folder = (QStandardPaths::writableLocation(QStandardPaths::CacheLocation) + "/bricks").toStdString();
  const QStringList parts = stored.value("recent").toStringList();
  for (qsizetype i = 0; i + 3 < parts.size(); i += 4) {
    recent_.push_back(
        {parts[i].toStdString(), parts[i + 1].toStdString(), parts[i + 2].toStdString(), parts[i + 3].toStdString()});
  }
}

void Settings::set_theme(ThemeChoice theme) {
  theme_ = theme;
  store("theme", static_cast<int>(theme));
}

void Settings::set_budgets(const Budgets& budgets) {
  budgets_ = budgets;
  store("ram_bytes", static_cast<qulonglong>(budgets.ram_bytes));
  store("gpu_bytes", static_cast<qulonglong>(budgets.gpu_bytes));
  store("disk_bytes", static_cast<qulonglong>(budgets.disk_bytes));
}

std::vector<SourceAddress> Settings::recent_servers() const {
  std::vector<SourceAddress> servers;
  for (SourceAddress address : recent_) {
    address.dataset.clear();
    if (address.remote() && std::ranges::count(servers, address) == 0) servers.push_back(address);
  }
  return servers;
}

void Settings::remember(const SourceAddress& address) {
  SourceAddress lasting = address;
  if (!address.remote()) lasting.dataset = absolute(address.dataset);
  if (address.remote() && address.ssh.empty()) lasting.connection_file = absolute(address.connection_file);
  if (!address.ssh_config.empty()) lasting.ssh_config = absolute(address.ssh_config);
  std::erase(recent_, lasting);
  recent_.insert(recent_.begin(), lasting);
  if (recent_.size() > most_recent) recent_.pop_back();
  store_recent();
}

void Settings::forget_recent() {
  recent_.clear();
  store_recent();
}

void Settings::store(const QString& key, const QVariant& value) {
  writer_.start([key, value] { stored_settings().setValue(key, value); });
}

void Settings::store_recent() {
  QStringList parts;
  for (const SourceAddress& address : recent_) {
    for (const std::string& part : {address.dataset, address.connection_file, address.ssh, address.ssh_config}) {
      parts.push_back(QString::fromStdString(part));
    }
  }
  store("recent", parts);
}

QString dataset_name(const SourceAddress& address) { return QString::fromStdString(address.dataset).section('/', -1); }

QString server_name(const SourceAddress& address) {
  return QString::fromStdString(address.ssh.empty() ? address.connection_file : address.ssh);
}

}  // namespace idx::viewer
