#pragma once

#include <string>

#include "wire/address.hpp"

namespace idx::wire {

/// What a connection file says: all that a client needs to use a server.
struct ConnectionInfo {
  Address address;
  std::string token;
};

/// Errors name the file, and never quote the token.
ConnectionInfo read_connection_file(const std::string& path);

/// The file appears whole, and only its owner can ever read it.
void write_connection_file(const std::string& path, const ConnectionInfo& info);

}  // namespace idx::wire
