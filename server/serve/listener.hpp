#pragma once

#include <memory>

#include "access/endpoint.hpp"
#include "serve/shared.hpp"
#include "wire/connection_file.hpp"

namespace idx::server {

/// Answers gRPC calls, on threads of its own, for as long as it lives.
class Listener {
 public:
  /// Throws if the address cannot be had, or the certificate cannot be used.
  Listener(const Endpoint& endpoint, Shared& shared);
  /// Stops the dispatcher, and ends the calls that are open.
  ~Listener();

  /// The port that it got, its new token, and its certificate.
  const wire::ConnectionInfo& info() const { return info_; }

 private:
  struct Running;

  Dispatcher& dispatcher_;
  wire::ConnectionInfo info_;
  std::unique_ptr<Running> running_;
};

}  // namespace idx::server
