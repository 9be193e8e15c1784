#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/ssh_folder.hpp"
#include "idx/client.hpp"

namespace idx::client {

/// A login that was refused or cancelled. Repeating it could lock the account, or ring the user's phone for ever.
class LoginFailure : public Error {
 public:
  explicit LoginFailure(const std::string& message) : Error(ErrorCode::unauthenticated, message) {}
};

/// The line of ssh's messages that says why it gave up.
std::string cause_in(const std::string& messages);

/// Whether ssh's messages show that it never got as far as logging in.
bool never_reached(const std::string& messages);

/// One authenticated connection to the login node: an ssh control master. For one thread.
class SshLogin {
 public:
  /// Logs in, unless the user's configuration names a master that is running. Throws LoginFailure, or
  /// ErrorCode::unavailable if the host did not answer.
  SshLogin(const SshOptions& options, const StopFlag& stop);

  const std::string& destination() const { return destination_; }
  const SshFolder& folder() const { return folder_; }

  bool is_alive();

  /// Runs `script` with the login node's sh, and gives what it printed.
  std::string run(const std::string& script);

  /// The command line of an ssh that uses this connection, and never makes one of its own.
  std::vector<std::string> command(const std::vector<std::string>& options, const std::string& remote = {}) const;

  /// What the master has said since the last call.
  std::string take_messages() const { return messages_.reader.read_available(); }

 private:
  struct Outcome {
    bool succeeded = false;
    std::string output;
    std::string errors;
  };

  Outcome execute(std::vector<std::string> words, const std::string& input = {});
  bool borrow_master(const SshOptions& options);
  void log_in(const SshOptions& options);

  std::string destination_;
  const StopFlag& stop_;
  SshFolder folder_;
  SshFolder::Spool messages_;
  std::string control_socket_;
  std::optional<Process> master_;  ///< None if the user's own is borrowed.
};

}  // namespace idx::client
