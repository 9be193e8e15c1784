#pragma once

#include <QDeadlineTimer>
#include <QFile>
#include <QProcess>
#include <QTemporaryDir>
#include <stdexcept>
#include <string>

namespace idx::test {

/// A real idx-server on loopback, for as long as this lives. More than one rank run under mpiexec.
class ServerProcess {
 public:
  /// Waits for the connection file, and throws if it does not come.
  ServerProcess(const std::string& root, int ranks, const QStringList& options = {}) {
    QStringList words{"idx-server", QString::fromStdString(root), "--connection-file", folder_.filePath("server.json")};
    words += options;
    if (ranks > 1) words = QStringList{"mpiexec", "-n", QString::number(ranks)} + words;
    process_.setStandardInputFile(QProcess::nullDevice());
    process_.setProcessChannelMode(QProcess::MergedChannels);
    process_.setStandardOutputFile(folder_.filePath("server.log"));
    process_.start(words.first(), words.mid(1));
    const QDeadlineTimer deadline(60'000);
    while (!QFile::exists(folder_.filePath("server.json"))) {
      process_.waitForFinished(20);
      if (process_.state() == QProcess::NotRunning || deadline.hasExpired()) {
        stop();
        throw std::runtime_error("idx-server did not start: " + log());
      }
    }
  }

  ~ServerProcess() { stop(); }

  std::string connection_file() const { return folder_.filePath("server.json").toStdString(); }

  /// Of mpiexec, or of a lone server.
  qint64 pid() const { return process_.processId(); }

  std::string log() const {
    QFile file(folder_.filePath("server.log"));
    return file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : "";
  }

  /// SIGTERM comes first, since only a living mpiexec can end its ranks.
  void stop() {
    if (process_.state() == QProcess::NotRunning) return;
    process_.terminate();
    if (process_.waitForFinished(20'000)) return;
    process_.kill();
    process_.waitForFinished();
  }

 private:
  QTemporaryDir folder_;
  QProcess process_;
};

}  // namespace idx::test
