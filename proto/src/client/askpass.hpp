#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/ssh_folder.hpp"
#include "idx/client.hpp"

namespace idx::client {

/// Brings ssh's questions into this process. ssh runs a script for each, which talks to this through two pipes, so
/// an answer is never on a disk or a command line.
class Askpass {
 public:
  explicit Askpass(const SshFolder& folder);

  /// What ssh needs in its environment.
  std::vector<std::string> environment() const;

  /// The next question, if ssh has one.
  std::optional<SshQuestion> take_question();

  /// Passes on the answer, if the user has given one. False if the user has cancelled.
  bool pass_answer();

 private:
  struct Reply;

  std::string script_;
  Descriptor questions_;
  Descriptor answers_;
  std::string unread_;
  std::shared_ptr<Reply> awaited_;
};

}  // namespace idx::client
