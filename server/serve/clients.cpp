#include "serve/clients.hpp"

#include <utility>

#include "idx/error.hpp"

namespace idx::server {

Clients::Admission::Admission(Clients& clients, std::string client) : clients_(clients), client_(std::move(client)) {
  const auto refuse = [](int limit, const std::string& what) {
    throw Error(ErrorCode::busy, "the server is at its limit of " + std::to_string(limit) + " " + what +
                                     "; try again later, or start it with a higher --max-" + what);
  };
  const std::lock_guard lock(clients_.mutex_);
  const ClientLimits& limits = clients_.limits_;
  if (!clients_.calls_.contains(client_) && std::ssize(clients_.calls_) >= limits.clients) {
    refuse(limits.clients, "clients");
  }
  if (clients_.total_ >= limits.calls) refuse(limits.calls, "calls");
  ++clients_.calls_[client_];
  ++clients_.total_;
}

Clients::Admission::~Admission() {
  const std::lock_guard lock(clients_.mutex_);
  if (--clients_.calls_[client_] == 0) clients_.calls_.erase(client_);
  --clients_.total_;
}

Clients::Count Clients::count() {
  const std::lock_guard lock(mutex_);
  return {static_cast<int>(calls_.size()), total_};
}

}  // namespace idx::server
