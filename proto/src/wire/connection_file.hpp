#pragma once

#include <string>

#include "wire/address.hpp"

namespace idx::wire {

/// What a connection file says: all that a client needs to use a server.
struct ConnectionInfo {
  Address address;
  std::string token;
  std::string host{};  ///< The name of the server's machine. A loopback address is that machine's.
  /// PEM. If there is one, the server speaks TLS, and a client trusts this and nothing else.
  std::string certificate{};
  /// The name to check the certificate against, in place of the address's: a tunnel changes the address.
  std::string server_name{};
  std::string root{};  ///< The directory that is served. It tells a successor from a server of other data.
};

/// For a file's text. Errors never quote the token.
ConnectionInfo parse_connection_file(const std::string& text);

/// Errors name the file, and never quote the token.
ConnectionInfo read_connection_file(const std::string& path);

/// The file appears whole, and only its owner can ever read it.
void write_connection_file(const std::string& path, const ConnectionInfo& info);

}  // namespace idx::wire
