#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>
#include <optional>
#include <string>

#include "access/certificate.hpp"

namespace idx::server {

/// With an identity, TLS. Either way they demand the token for every service, health and reflection included. A call
/// without it gets no thread, and its request is never read.
std::shared_ptr<grpc::ServerCredentials> credentials_for(const std::string& token,
                                                         const std::optional<Identity>& identity);

}  // namespace idx::server
