#pragma once

#include <string>

#include "wire/address.hpp"

namespace idx::server {

/// Where and how the server is to listen.
struct Endpoint {
  wire::Address address{"127.0.0.1", 0};
  bool force_tls = false;
  std::string certificate_file{};  ///< The site's, with `key_file`. If empty, the server signs one of its own.
  std::string key_file{};

  /// Only loopback keeps the token and the data off the network.
  bool uses_tls() const { return force_tls || !certificate_file.empty() || !address.is_loopback(); }

  /// The host that clients dial. One that stands for all interfaces would lead them to their own machine.
  std::string announced_host(const std::string& own_name) const {
    return address.host == "0.0.0.0" || address.host == "[::]" ? own_name : address.host;
  }
};

}  // namespace idx::server
