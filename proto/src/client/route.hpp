#pragma once

#include <functional>
#include <optional>
#include <string>

#include "client/tunnel.hpp"
#include "idx/client.hpp"
#include "wire/connection_file.hpp"

namespace idx::client {

/// How to get to one server.
struct Route {
  wire::ConnectionInfo info{};
  std::string file{};    ///< Where `info` came from, for messages.
  std::string socket{};  ///< The near end of the tunnel, if there is one.
  /// The server's machine, if its address is that machine's loopback and the file was read on another.
  std::string node{};
  std::string server{};  ///< For messages: "the server at ADDRESS", and the way there.
};

/// Finds the server, and holds the login and the tunnel that lead to it. For one thread.
class Router {
 public:
  /// Tries a route, and throws if no server answers there.
  using Greet = std::function<void(const Route&)>;

  Router(const ClientOptions& options, const StopFlag& stop) : options_(options), stop_(stop) {}

  /// Reads the connection file anew, and ends the route before. Throws an error that names the hop which failed.
  void connect(const Greet& greet);

 private:
  struct Announcement {
    std::string path;
    std::string reader;  ///< The name of the machine on which it was read.
    wire::ConnectionInfo info;
  };

  /// These take the newest file if `path` is empty.
  Announcement read(const std::string& path) { return login_ ? read_on_login_node(path) : read_here(path); }
  static Announcement read_here(const std::string& path);
  Announcement read_on_login_node(const std::string& path);

  void follow(const Announcement& announcement, const Greet& greet);

  const ClientOptions& options_;
  const StopFlag& stop_;
  std::string last_path_;  ///< Of the last file that led to a server.
  std::string last_root_;
  std::optional<SshLogin> login_;
  std::optional<Tunnel> tunnel_;
};

}  // namespace idx::client
