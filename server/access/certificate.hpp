#pragma once

#include <string>

namespace idx::server {

/// What a server shows to prove who it is, and what its clients check that against. Keys and certificates are PEM.
struct Identity {
  std::string key;
  std::string chain;
  std::string trusted;  ///< The self-signed certificate at the top of the chain.
  std::string name;     ///< One that the chain's first certificate is valid for.
};

/// A new key, which never leaves this process, and a certificate signed with it.
Identity self_signed_identity();

/// Throws unless clients will accept it: the key must match, and the certificate must name a host, be valid now, and
/// lead to an authority that is in the same file or that this machine trusts.
Identity site_identity(const std::string& certificate_file, const std::string& key_file);

}  // namespace idx::server
