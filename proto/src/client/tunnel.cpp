#include "client/tunnel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <string_view>

namespace idx::client {
namespace {

using namespace std::chrono_literals;

Descriptor own(int socket) {
  Descriptor owner(check_system(socket, "open the tunnel's socket"));
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  return owner;
}

Descriptor listen_at(const std::string& path) {
  Descriptor listener = own(::socket(AF_UNIX, SOCK_STREAM, 0));
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  check_system(bind(listener.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
               "bind the tunnel's socket");
  check_system(listen(listener.number(), 1), "listen on the tunnel's socket");
  return listener;
}

/// The name comes from a file, and goes to a shell.
void check_host_name(const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view(".-_").find(letter) != std::string_view::npos;
  };
  if (!std::ranges::all_of(name, is_plain)) {
    throw Error(ErrorCode::invalid_argument,
                "the connection file's \"host\" is not a host name; give the connection file that idx-server wrote");
  }
}

}  // namespace

Tunnel::Tunnel(SshLogin& login, const wire::Address& address, const std::string& node)
    : login_(login),
      address_(address),
      node_(node),
      socket_(login.folder().path("tunnel")),
      messages_(login.folder().make_spool()) {
  check_host_name(node);
  login.take_messages();
  // Sites let their own nodes trust each other, so the second ssh runs on the login node. The master forwards the
  // user's agent to it only if the user's configuration says so.
  const std::string onward = "ssh -o BatchMode=yes -W " + shell_word(address.text()) + " -- " + node;
  Command relay{.words = node.empty() ? login.command({"-W", address.text()}) : login.command({"-A", "-T"}, onward),
                .errors = messages_.writer.number()};
  relay_ = std::async(std::launch::async, &Tunnel::relay_first_connection, this, listen_at(socket_), std::move(relay));
}

Tunnel::~Tunnel() {
  closed_ = true;
  unlink(socket_.c_str());
}

std::unique_ptr<Process> Tunnel::relay_first_connection(Descriptor listener, Command relay) const {
  const Descriptor only_once = std::move(listener);
  pollfd waiting{.fd = only_once.number(), .events = POLLIN};
  wait_for([&] { return poll(&waiting, 1, 0) > 0; }, closed_);
  const Descriptor connection = own(accept(only_once.number(), nullptr, nullptr));
  relay.input = relay.output = connection.number();
  return std::make_unique<Process>(relay);
}

void Tunnel::throw_if_broken(const StopFlag& stop) {
  if (relay_.wait_for(0s) != std::future_status::ready) return;
  const std::unique_ptr<Process> relay = relay_.get();
  // The socket closes a moment before ssh has said why.
  wait_for([&] { return relay->has_ended(); }, stop, 2s);
  const std::string messages = login_.take_messages() + messages_.reader.read_available();
  const std::string from = "the login node " + login_.destination();
  const std::string cause = " (" + cause_in(messages) + "); ";
  if (!login_.is_alive()) throw Error(ErrorCode::unavailable, "lost " + from + cause + "check the network");

  const auto says = [&](const char* text) { return messages.find(text) != std::string::npos; };
  if (says("administratively prohibited")) {
    throw Error(ErrorCode::unavailable, (node_.empty() ? from : "the node " + node_) + " does not forward to " +
                                            address_.text() + cause + "ask the site to allow ssh tunnels");
  }
  if (says("open failed") || says("forwarding request failed")) {
    throw Error(ErrorCode::unavailable, (node_.empty() ? from : "the node " + node_) + " cannot reach the server at " +
                                            address_.text() + cause + "check that its job still runs");
  }
  if (node_.empty() || relay->succeeded()) return;
  const std::string reason = node_ + cause + "if the job still runs, start idx-server with --listen 0.0.0.0:0, which " +
                             "needs no ssh to the node";
  if (never_reached(messages)) throw Error(ErrorCode::unavailable, from + " cannot reach the node " + reason);
  throw LoginFailure(from + " cannot log in to the node " + reason);
}

}  // namespace idx::client
