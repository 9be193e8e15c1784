#include "client/connection.hpp"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <charconv>

#include "wire/messages.hpp"
#include "wire/rpc.hpp"

namespace idx::client {

using namespace wire;
namespace {

constexpr int most_response_bytes = 256 << 20;

grpc::ChannelArguments channel_arguments() {
  grpc::ChannelArguments arguments;
  // Sites set http_proxy for the web. The token must not go there.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The server shares its work out by connection, so each client has its own.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Despite its name, this is how long an attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 4000);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 4000);
  // Calls have no deadline, since a large read may take any time. Pings tell a slow server from a lost one.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 2000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5000);
  arguments.SetInt("grpc.http2.ping_timeout_ms", 5000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(most_response_bytes);
  return arguments;
}

}  // namespace

Connection::Connection(const std::string& connection_file)
    : file_(connection_file), info_(read_connection_file(connection_file)) {
  const Address& address = info_.address;
  if (!address.is_loopback()) {
    throw Error(ErrorCode::unsupported, file_ + ": the token would travel to " + address.text() +
                                            " without TLS; open a tunnel with ssh -L, and put its end on 127.0.0.1 "
                                            "in the file");
  }
  silence_grpc();
  const std::string target = (address.host.starts_with('[') ? "ipv6:" : "ipv4:") + address.text();
  stub_ =
      v1::Query::NewStub(grpc::CreateCustomChannel(target, grpc::InsecureChannelCredentials(), channel_arguments()));
}

std::unique_ptr<grpc::ClientContext> Connection::new_context() const {
  auto context = std::make_unique<grpc::ClientContext>();
  context->AddMetadata(authorization_key, authorization_for(info_.token));
  return context;
}

Error Connection::failure(const grpc::Status& status, const grpc::ClientContext& context) const {
  const std::string server = "the server at " + info_.address.text();
  if (status.error_code() == grpc::StatusCode::UNAUTHENTICATED) {
    return {ErrorCode::unauthenticated,
            server + " refused the token in " + file_ + "; use the connection file that this server wrote"};
  }
  const auto& metadata = context.GetServerTrailingMetadata();
  if (const auto found = metadata.find(error_code_key); found != metadata.end()) {
    int number = 0;
    std::from_chars(found->second.begin(), found->second.end(), number);
    return {error_code_from_wire(number), status.error_message()};
  }
  switch (status.error_code()) {
    case grpc::StatusCode::OK:  // A stream that should have gone on.
    case grpc::StatusCode::CANCELLED:
    case grpc::StatusCode::UNAVAILABLE:
      return {ErrorCode::unavailable, "cannot reach " + server + "; check that idx-server still runs, that " + file_ +
                                          " is its connection file, and that any ssh tunnel is open"};
    case grpc::StatusCode::RESOURCE_EXHAUSTED:
      return {ErrorCode::busy, "the call to " + server + " met a limit: " + status.error_message()};
    default: return bad_answer("gRPC status " + std::to_string(status.error_code()) + " " + status.error_message());
  }
}

Error Connection::bad_answer(const std::string& reason) const {
  return {ErrorCode::internal, "the server at " + info_.address.text() + " gave a bad answer (" + reason +
                                   "); check that it is an idx-server of this release"};
}

}  // namespace idx::client
