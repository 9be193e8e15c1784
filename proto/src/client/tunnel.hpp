#pragma once

#include <future>
#include <memory>
#include <string>

#include "client/ssh_login.hpp"
#include "wire/address.hpp"

namespace idx::client {

/// A socket in the login's private folder, whose first connection ssh carries to the server. There is no second, so
/// that gRPC cannot repeat a login to a compute node on its own.
class Tunnel {
 public:
  /// The login node connects to `address`; or, if there is a `node`, logs in to that, which does. The login must
  /// outlive this.
  Tunnel(SshLogin& login, const wire::Address& address, const std::string& node);
  ~Tunnel();

  const std::string& socket() const { return socket_; }

  /// After a connection that failed: if that was ssh's doing, throws an error that names the hop.
  void throw_if_broken(const StopFlag& stop);

 private:
  std::unique_ptr<Process> relay_first_connection(Descriptor listener, Command relay) const;

  SshLogin& login_;
  wire::Address address_;
  std::string node_;
  std::string socket_;
  SshFolder::Spool messages_;
  StopFlag closed_ = false;
  std::future<std::unique_ptr<Process>> relay_;
};

}  // namespace idx::client
