#include "bench/server_proxy.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "wire/connection_file.hpp"

namespace idx::bench {
namespace {

using client::check_system;
using client::Clock;
using client::Descriptor;

sockaddr_in loopback(std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

Descriptor own(int socket) {
  const int on = 1;
  setsockopt(check_system(socket, "open the proxy's socket"), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  return Descriptor(socket);
}

}  // namespace

/// One direction of one connection. One thread stamps each packet with its time of arrival, and another waits for it.
class Proxy::Lane {
 public:
  /// `delivered` is told of each packet, and breaks the connection by returning false.
  Lane(int from, int to, const LinkModel& model, std::function<bool(std::int64_t)> delivered)
      : from_(from),
        to_(to),
        model_(model),
        delivered_(std::move(delivered)),
        receiver_([this] { receive(); }),
        sender_([this] { deliver(); }) {}

  ~Lane() {
    hang_up();
    receiver_.join();
    sender_.join();
  }

 private:
  struct Packet {
    std::string bytes;  ///< Empty at the end.
    Clock::time_point arrival;
  };

  void receive() {
    std::array<char, 8192> buffer{};
    Clock::time_point wire_free;
    for (ssize_t count = 1; count > 0;) {
      count = std::max<ssize_t>(0, recv(from_, buffer.data(), buffer.size(), 0));
      const std::chrono::duration<double> on_wire(count / model_.bytes_per_second);
      wire_free = std::max(wire_free, Clock::now()) + std::chrono::duration_cast<Clock::duration>(on_wire);
      const std::lock_guard lock(mutex_);
      queue_.push_back({std::string(buffer.data(), count), wire_free + model_.round_trip / 2});
      filled_.notify_one();
    }
  }

  Packet take() {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, [&] { return !queue_.empty(); });
    Packet packet = std::move(queue_.front());
    queue_.pop_front();
    return packet;
  }

  void deliver() {
    for (Packet packet = take(); !packet.bytes.empty(); packet = take()) {
      std::this_thread::sleep_until(packet.arrival);
      const ssize_t count = std::ssize(packet.bytes);
      if (send(to_, packet.bytes.data(), count, MSG_NOSIGNAL) != count || !delivered_(count)) break;
    }
    // What was sent still arrives.
    shutdown(to_, SHUT_WR);
    shutdown(from_, SHUT_RDWR);
  }

  void hang_up() const {
    shutdown(from_, SHUT_RDWR);
    shutdown(to_, SHUT_RDWR);
  }

  int from_;
  int to_;
  LinkModel model_;
  std::function<bool(std::int64_t)> delivered_;
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Packet> queue_;
  std::thread receiver_;
  std::thread sender_;
};

struct Proxy::Pair {
  Pair(Descriptor near_end, Descriptor far_end, Proxy& proxy)
      : client(std::move(near_end)),
        server(std::move(far_end)),
        up(client.number(), server.number(), proxy.model_, [](std::int64_t) { return true; }),
        down(server.number(), client.number(), proxy.model_,
             [&proxy](std::int64_t bytes) { return proxy.note_delivery(bytes); }) {}

  Descriptor client;
  Descriptor server;
  Lane up;
  Lane down;
};

Proxy::Proxy(const std::string& connection_file, const std::string& proxied_file, const LinkModel& model)
    : model_(model), listener_(own(socket(AF_INET, SOCK_STREAM, 0))) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  check_system(bind(listener_.number(), reinterpret_cast<sockaddr*>(&address), size), "bind the proxy");
  check_system(listen(listener_.number(), 16), "listen");
  check_system(getsockname(listener_.number(), reinterpret_cast<sockaddr*>(&address), &size), "learn the port");
  wire::ConnectionInfo info = wire::read_connection_file(connection_file);
  server_port_ = std::exchange(info.address.port, ntohs(address.sin_port));
  wire::write_connection_file(proxied_file, info);
  acceptor_ = std::thread([this] { accept_clients(); });
}

Proxy::~Proxy() {
  stopped_ = true;
  acceptor_.join();
}

void Proxy::accept_clients() {
  pollfd waiting{.fd = listener_.number(), .events = POLLIN};
  while (!stopped_) {
    if (poll(&waiting, 1, 20) <= 0) continue;
    Descriptor client = own(accept(listener_.number(), nullptr, nullptr));
    Descriptor server = own(socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address = loopback(server_port_);
    if (connect(server.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) continue;
    ++connections_;
    pairs_.push_back(std::make_unique<Pair>(std::move(client), std::move(server), *this));
  }
}

bool Proxy::note_delivery(std::int64_t bytes) {
  delivered_ += bytes;
  if (delivered_ < break_at_) return true;
  break_at_ = INT64_MAX;
  return false;
}

}  // namespace idx::bench
