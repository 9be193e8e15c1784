#pragma once

#include <memory>

#include "data/open_datasets.hpp"
#include "schedule/dispatcher.hpp"
#include "wire/connection_file.hpp"

namespace idx::server {

/// Answers gRPC calls, on threads of its own, for as long as it lives.
class Listener {
 public:
  /// Throws if the address is not loopback, or is taken.
  Listener(const wire::Address& address, OpenDatasets& datasets, Dispatcher& dispatcher);
  /// Stops the dispatcher, and ends the calls that are open.
  ~Listener();

  /// The port that it got, and its new token.
  const wire::ConnectionInfo& info() const { return info_; }

 private:
  struct Running;

  Dispatcher& dispatcher_;
  wire::ConnectionInfo info_;
  std::unique_ptr<Running> running_;
};

}  // namespace idx::server
