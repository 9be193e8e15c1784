#include "client/link.hpp"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <charconv>

#include "client/call.hpp"
#include "wire/messages.hpp"
#include "wire/rpc.hpp"

namespace idx::client {
namespace {

grpc::ChannelArguments channel_arguments(const Route& route) {
  grpc::ChannelArguments arguments;
  // Sites set http_proxy for the web. The token must not go there.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The server shares its work out by connection, so each client has its own.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Despite its name, this is how long an attempt to connect may take. In a tunnel, that can include a login.
  const int connect_ms = route.socket.empty() ? 4000 : 30'000;
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, connect_ms);
  // Calls have no deadline, since a large read may take any time. HTTP/2's pings tell a slow server from a lost one.
  // In a tunnel they can wait behind the 2 MiB that ssh buffers.
  const int silence_ms = route.socket.empty() ? 5000 : 20'000;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 2000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, silence_ms);
  arguments.SetInt("grpc.http2.ping_timeout_ms", silence_ms);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // No answer is cut inside a string, and a step's attribute may have any length.
  arguments.SetMaxReceiveMessageSize(1 << 30);
  if (!route.info.certificate.empty()) {
    arguments.SetSslTargetNameOverride(route.info.server_name.empty() ? route.info.address.host
                                                                      : route.info.server_name);
  }
  return arguments;
}

std::shared_ptr<grpc::Channel> open_channel(const Route& route) {
  wire::silence_grpc();
  const wire::ConnectionInfo& info = route.info;
  const std::string target = route.socket.empty() ? "dns:///" + info.address.text() : "unix:" + route.socket;
  const auto credentials = info.certificate.empty() ? grpc::InsecureChannelCredentials()
                                                    : grpc::SslCredentials({.pem_root_certs = info.certificate});
  return grpc::CreateCustomChannel(target, credentials, channel_arguments(route));
}

std::string path_of(const std::string& method) {
  return std::string("/") + v1::Query::service_full_name() + "/" + method;
}

LinkFailure unreachable(const Route& route, const std::string& detail) {
  if (detail.find("CERTIFICATE_VERIFY_FAILED") != std::string::npos ||
      detail.find("certificate verify failed") != std::string::npos ||
      detail.find("Hostname Verification") != std::string::npos ||
      detail.find("not in peer certificate") != std::string::npos) {
    return {ErrorCode::unauthenticated, route.server + " does not have the certificate in " + route.file +
                                            "; use the connection file that this server wrote"};
  }
  const std::string remedy =
      route.socket.empty() && !route.node.empty()
          ? "that is the loopback of " + route.node + ", so connect with --ssh"
          : "check that idx-server still runs, and that " + route.file + " is its connection file";
  return {ErrorCode::unavailable, "cannot reach " + route.server + "; " + remedy};
}

}  // namespace

Link::Link(Route route) : route_(std::move(route)), channel_(open_channel(route_)) {}

void Link::ping() {
  Call call(*this);
  v1::PingResponse response;
  const Clock::time_point start = Clock::now();
  call.check(call.stub().Ping(call.context(), {}, &response));
  round_trip_ = std::min(round_trip_.load(), Clock::now() - start);
}

bool Link::is_near() {
  constexpr std::chrono::milliseconds longest_round_trip{1};
  if (!route_.socket.empty()) return false;
  // The first ping included connecting.
  if (round_trip() > longest_round_trip && !has_measured_.exchange(true)) ping();
  return round_trip() <= longest_round_trip;
}

void Link::cut() {
  const std::lock_guard lock(mutex_);
  cut_ = true;
  for (grpc::ClientContext* call : calls_) call->TryCancel();
}

Call::Call(Link& link) : link_(link), stub_(link.channel_) {
  context_.AddMetadata(wire::authorization_key, wire::authorization_for(link.route().info.token));
  const std::lock_guard lock(link_.mutex_);
  link_.calls_.insert(&context_);
  if (link_.cut_) context_.TryCancel();
}

Call::~Call() {
  const std::lock_guard lock(link_.mutex_);
  link_.calls_.erase(&context_);
}

std::unique_ptr<ResponseStream> Call::start(const std::string& method, const google::protobuf::Message& request) {
  path_ = path_of(method);
  return std::unique_ptr<ResponseStream>(grpc::internal::ClientReaderFactory<grpc::ByteBuffer>::Create(
      link_.channel_.get(), {path_.c_str(), grpc::internal::RpcMethod::SERVER_STREAMING}, &context_, request));
}

std::unique_ptr<ViewsStream> Call::start_views() {
  path_ = path_of("StreamViews");
  return std::unique_ptr<ViewsStream>(
      grpc::internal::ClientReaderWriterFactory<v1::ViewRequest, grpc::ByteBuffer>::Create(
          link_.channel_.get(), {path_.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING}, &context_));
}

void Call::parse(grpc::ByteBuffer& bytes, google::protobuf::Message& response) const {
  if (!grpc::SerializationTraits<google::protobuf::Message>::Deserialize(&bytes, &response).ok()) {
    throw bad_answer("a message cannot be read");
  }
}

void Call::fail(const grpc::Status& status) const {
  const Route& route = link_.route();
  switch (status.error_code()) {
    case grpc::StatusCode::UNAUTHENTICATED:  // Another server may have taken over the port.
      throw LinkFailure(ErrorCode::unauthenticated, route.server + " refused the token in " + route.file +
                                                        "; use the connection file that this server wrote");
    case grpc::StatusCode::OK:  // A stream that should have gone on.
    case grpc::StatusCode::CANCELLED:
    case grpc::StatusCode::UNAVAILABLE: throw unreachable(route, status.error_message());
    default: break;
  }
  const auto& metadata = context_.GetServerTrailingMetadata();
  if (const auto found = metadata.find(wire::error_code_key); found != metadata.end()) {
    int number = 0;
    std::from_chars(found->second.begin(), found->second.end(), number);
    throw Error(wire::error_code_from_wire(number), status.error_message());
  }
  if (status.error_code() == grpc::StatusCode::RESOURCE_EXHAUSTED) {
    throw Error(ErrorCode::busy, "the call to " + route.server + " met a limit: " + status.error_message());
  }
  throw bad_answer("gRPC status " + std::to_string(status.error_code()) + " " + status.error_message());
}

Error Call::bad_answer(const std::string& reason) const {
  return {ErrorCode::internal,
          link_.route().server + " gave a bad answer (" + reason + "); check that it is an idx-server of this release"};
}

}  // namespace idx::client
