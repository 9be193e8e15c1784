#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "client/route.hpp"

namespace grpc {
class Channel;
class ClientContext;
}  // namespace grpc

namespace idx::client {

/// A call failed on the way, or because the server is going away. It may succeed on the next link.
class LinkFailure : public Error {
 public:
  using Error::Error;
};

/// One network connection to one server. Once it fails it is not used again. Any thread may use it.
class Link {
 public:
  explicit Link(Route route);

  const Route& route() const { return route_; }

  /// Checks the connection and the token, and measures the round trip.
  void ping();

  /// The shortest of any ping. The longer ones waited behind data.
  Clock::duration round_trip() const { return round_trip_; }

  /// Whether the server is on this machine or its network, so that compressing takes longer than it saves.
  bool is_near();

  /// Cancels all calls, later ones too.
  void cut();

 private:
  friend class Call;

  Route route_;
  std::shared_ptr<grpc::Channel> channel_;
  std::atomic<Clock::duration> round_trip_ = Clock::duration::max();
  std::atomic<bool> has_measured_ = false;

  std::mutex mutex_;
  std::set<grpc::ClientContext*> calls_;
  bool cut_ = false;
};

}  // namespace idx::client
