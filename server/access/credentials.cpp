// This uses gRPC's C interface, since the C++ one lets only connections with TLS check their calls' metadata.
#include "access/credentials.hpp"

#include <grpc/credentials.h>
#include <grpc/grpc_security.h>

#include <span>
#include <string_view>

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

class Credentials final : public grpc::ServerCredentials {
 public:
  Credentials(const std::string& token, const std::optional<Identity>& identity)
      : ServerCredentials(transport_for(identity)) {
    const auto destroy = [](void* authorization) { delete static_cast<std::string*>(authorization); };
    grpc_server_credentials_set_auth_metadata_processor(
        c_creds(), {check_token, destroy, new std::string(wire::authorization_for(token))});
  }
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> credentials_for(const std::string& token,
                                                         const std::optional<Identity>& identity) {
  return std::make_shared<Credentials>(token, identity);
}

}  // namespace idx::server
