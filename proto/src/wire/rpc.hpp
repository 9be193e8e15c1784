// What the client and the server share of gRPC: how the token and errors travel.
#pragma once

#include <grpcpp/support/status.h>

#include <string>

#include "idx/error.hpp"

namespace idx::wire {

inline constexpr const char* authorization_key = "authorization";
inline std::string authorization_for(const std::string& token) { return "Bearer " + token; }

/// The trailing metadata that holds an ErrorCode's number. Several codes share a gRPC status.
inline constexpr const char* error_code_key = "idx-error-code";

/// A message of over 2000 bytes is cut, since clients may refuse metadata of over 8 KiB.
grpc::Status status_of(const Error& error);

/// Keeps gRPC and Abseil from writing to standard error. Their failures reach us as statuses.
void silence_grpc();

}  // namespace idx::wire
