// This uses gRPC's C interface, since the C++ one lets only connections with TLS check their calls' metadata.
#include "access/credentials.hpp"

#include <grpc/grpc_security.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

#include <span>
#include <string_view>
#include <type_traits>

#include "access/token.hpp"
#include "log.hpp"
#include "wire/rpc.hpp"

namespace idx::server {
namespace {

std::string_view text_of(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

void check_token(void* authorization, grpc_auth_context* /*context*/, const grpc_metadata* metadata, std::size_t count,
                 grpc_process_auth_metadata_done_cb decide, void* call) {
  for (const grpc_metadata& entry : std::span(metadata, count)) {
    if (text_of(entry.key) != wire::authorization_key) continue;
    if (!same_secret(*static_cast<const std::string*>(authorization), text_of(entry.value))) break;
    return decide(call, nullptr, 0, nullptr, 0, GRPC_STATUS_OK, nullptr);
  }
  log_warning("refused a call whose token is missing or wrong");
  decide(call, nullptr, 0, nullptr, 0, GRPC_STATUS_UNAUTHENTICATED,
         "the token is missing or wrong; send the connection file's as 'authorization: Bearer TOKEN'");
}

grpc_server_credentials* transport_for(const std::optional<Identity>& identity) {
  if (!identity) return grpc_insecure_server_credentials_create();
  grpc_ssl_pem_key_cert_pair pair{identity->key.c_str(), identity->chain.c_str()};
  return grpc_ssl_server_credentials_create_ex(nullptr, &pair, 1, GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE, nullptr);
}

/// Hands credentials of the C interface to the C++ one, and owns them.
template <class Base>
class Wrapped final : public Base {
 public:
  explicit Wrapped(grpc_server_credentials* credentials) : Base(credentials) {}
};

/// In older releases of gRPC, such as Debian 12's, the base class leaves all that to us.
template <class Base>
  requires std::is_abstract_v<Base>
class Wrapped<Base> final : public Base {
 public:
  explicit Wrapped(grpc_server_credentials* credentials) : credentials_(credentials, grpc_server_credentials_release) {}

 private:
  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    throw Error(ErrorCode::internal, "the check of the token cannot be replaced");
  }

  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), credentials_.get());
  }

  std::unique_ptr<grpc_server_credentials, void (*)(grpc_server_credentials*)> credentials_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> credentials_for(const std::string& token,
                                                         const std::optional<Identity>& identity) {
  grpc_server_credentials* credentials = transport_for(identity);
  const auto destroy = [](void* authorization) { delete static_cast<std::string*>(authorization); };
  grpc_server_credentials_set_auth_metadata_processor(
      credentials, {check_token, destroy, new std::string(wire::authorization_for(token))});
  return std::make_shared<Wrapped<grpc::ServerCredentials>>(credentials);
}

}  // namespace idx::server
