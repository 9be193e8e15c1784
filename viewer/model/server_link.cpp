#include "model/server_link.hpp"

#include <mutex>
#include <utility>
#include <vector>

#include "model/mailbox.hpp"

namespace idx::viewer {

struct ServerLink::Listeners {
  std::mutex mutex;
  std::vector<std::shared_ptr<Mailbox>> mailboxes;
  ConnectionStatus status;

  ClientOptions options(const SourceAddress& address, bool watched) {
    ClientOptions options{.connection_file = address.connection_file,
                          .ssh = {.destination = address.ssh, .config_file = address.ssh_config}};
    options.on_status = [this](const ConnectionStatus& now) {
      const std::scoped_lock lock(mutex);
      status = now;
      for (const std::shared_ptr<Mailbox>& mailbox : mailboxes) mailbox->tell(status);
    };
    if (!watched) {
      options.stream_patience = options.call_patience;
      return options;
    }
    options.ssh.ask = [this](SshQuestion question) {
      const std::scoped_lock lock(mutex);
      if (!mailboxes.empty()) mailboxes.back()->tell(std::move(question));
    };
    return options;
  }
};

ServerLink::ServerLink(const SourceAddress& address, bool watched)
    : address_(address), listeners_(std::make_shared<Listeners>()), client_(listeners_->options(address, watched)) {}

bool ServerLink::leads_to(SourceAddress address) const {
  address.dataset = address_.dataset;
  return address == address_;
}

void ServerLink::add_listener(const std::shared_ptr<Mailbox>& mailbox) {
  const std::scoped_lock lock(listeners_->mutex);
  listeners_->mailboxes.push_back(mailbox);
  mailbox->start_with(listeners_->status);
}

void ServerLink::remove_listener(const std::shared_ptr<Mailbox>& mailbox) {
  const std::scoped_lock lock(listeners_->mutex);
  std::erase(listeners_->mailboxes, mailbox);
}

}  // namespace idx::viewer
