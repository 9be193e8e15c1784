#pragma once

#include <optional>
#include <string>

#include "client/process.hpp"

namespace idx::client {

/// A private temporary folder for one login's sockets. It is removed even if this process is killed.
class SshFolder {
 public:
  SshFolder();
  ~SshFolder();

  std::string path(const std::string& name) const { return path_ + "/" + name; }

  /// Has one process ended too, if this one is killed.
  void guard(const Process& process) const;

  /// A named pipe, open at both ends, that never makes this process wait.
  Descriptor make_pipe(const std::string& name) const;

  /// A file without a name. Unlike a pipe, it never makes a child wait for its reader.
  struct Spool {
    Descriptor writer;
    Descriptor reader;
  };
  Spool make_spool() const;

 private:
  void start_janitor();

  std::string path_;
  Descriptor lifeline_;
  std::optional<Process> janitor_;
};

}  // namespace idx::client
