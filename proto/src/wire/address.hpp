#pragma once

#include <cstdint>
#include <string>

namespace idx::wire {

struct Address {
  std::string host;  ///< A name or a number. IPv6 is in brackets.
  std::uint16_t port = 0;

  /// Reads HOST:PORT, and throws on anything else. "localhost" becomes 127.0.0.1: as a name it stands for two
  /// sockets, which could belong to different users.
  static Address parse(const std::string& text);

  bool is_loopback() const;
  std::string text() const { return host + ":" + std::to_string(port); }
};

}  // namespace idx::wire
