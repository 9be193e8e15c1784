#pragma once

#include <memory>

#include "idx/client.hpp"
#include "model/state/state.hpp"

namespace idx::viewer {

class Mailbox;

/// The connection to a server, which sessions share so that the user logs in once. It closes when the last lets go,
/// which also wakes their threads. Nothing here waits.
class ServerLink {
 public:
  /// See Mailbox::watched.
  ServerLink(const SourceAddress& address, bool watched);
  ~ServerLink() { client_.close(); }
  ServerLink(const ServerLink&) = delete;
  ServerLink& operator=(const ServerLink&) = delete;

  bool leads_to(SourceAddress address) const;
  /// Each gets the connection's state. The latest that is still there gets ssh's questions.
  void add_listener(const std::shared_ptr<Mailbox>& mailbox);
  void remove_listener(const std::shared_ptr<Mailbox>& mailbox);
  Client& client() { return client_; }

 private:
  struct Listeners;

  SourceAddress address_;
  std::shared_ptr<Listeners> listeners_;
  Client client_;
};

}  // namespace idx::viewer
