#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <thread>

#include "client/process.hpp"

namespace idx::bench {

struct LinkModel {
  double bytes_per_second = 1e12;  ///< In each direction.
  std::chrono::microseconds round_trip{0};
};

/// A slow link on loopback, in front of a server on loopback. Its queue has no limit, so whatever a server sends too
/// early is in the way of all that follows, as in the buffers of ssh and of routers.
class Proxy {
 public:
  /// Writes `proxied_file`: the server's connection file, with this proxy's address.
  Proxy(const std::string& connection_file, const std::string& proxied_file, const LinkModel& model = {});
  ~Proxy();

  /// Those that have reached clients.
  std::int64_t delivered_bytes() const { return delivered_; }

  int connections() const { return connections_; }

  /// Breaks one connection, once this many more bytes have reached clients.
  void break_after(std::int64_t bytes) { break_at_ = delivered_ + bytes; }

 private:
  struct Pair;
  class Lane;

  void accept_clients();
  bool note_delivery(std::int64_t bytes);

  LinkModel model_;
  std::uint16_t server_port_ = 0;
  client::Descriptor listener_;
  std::atomic<std::int64_t> delivered_ = 0;
  std::atomic<std::int64_t> break_at_ = INT64_MAX;
  std::atomic<int> connections_ = 0;
  std::atomic<bool> stopped_ = false;
  std::list<std::unique_ptr<Pair>> pairs_;
  std::thread acceptor_;
};

}  // namespace idx::bench
