#include "wire/rpc.hpp"

#include <grpcpp/version_info.h>

#include "wire/text.hpp"

#define IDX_GRPC_LOGS_THROUGH_ABSEIL (GRPC_CPP_VERSION_MAJOR > 1 || GRPC_CPP_VERSION_MINOR >= 65)
#if IDX_GRPC_LOGS_THROUGH_ABSEIL
#include <absl/log/globals.h>
#else
#include <grpc/support/log.h>
#endif

namespace idx::wire {
namespace {

grpc::StatusCode status_code(ErrorCode code) {
  switch (code) {
    case ErrorCode::internal: break;
    case ErrorCode::invalid_argument: return grpc::StatusCode::INVALID_ARGUMENT;
    case ErrorCode::not_found: return grpc::StatusCode::NOT_FOUND;
    case ErrorCode::already_exists: return grpc::StatusCode::ALREADY_EXISTS;
    case ErrorCode::unsupported: return grpc::StatusCode::UNIMPLEMENTED;
    case ErrorCode::io:
    case ErrorCode::never_written:
    case ErrorCode::offline: return grpc::StatusCode::FAILED_PRECONDITION;
    case ErrorCode::damaged: return grpc::StatusCode::DATA_LOSS;
    case ErrorCode::busy: return grpc::StatusCode::RESOURCE_EXHAUSTED;
    case ErrorCode::stale: return grpc::StatusCode::ABORTED;
    case ErrorCode::unauthenticated: return grpc::StatusCode::UNAUTHENTICATED;
    case ErrorCode::unavailable: return grpc::StatusCode::UNAVAILABLE;
    case ErrorCode::cancelled: return grpc::StatusCode::CANCELLED;
  }
  return grpc::StatusCode::INTERNAL;
}

}  // namespace

grpc::Status status_of(const Error& error) {
  constexpr std::size_t most_bytes = 2000;
  // Mending triples a bad byte, and so does the percent-encoding of the header. Cutting may split a character.
  return {status_code(error.code()), as_utf8(as_utf8(error.what()).substr(0, most_bytes))};
}

void silence_grpc() {
#if IDX_GRPC_LOGS_THROUGH_ABSEIL
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kInfinity);
#else
  gpr_set_log_function([](gpr_log_func_args* /*message*/) {});
#endif
}

}  // namespace idx::wire
