#include "serve/listener.hpp"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server_builder.h>

#include "access/credentials.hpp"
#include "access/token.hpp"
#include "host/machine.hpp"
#include "idx/v1/idx.grpc.pb.h"
#include "limits.hpp"
#include "serve/answers.hpp"
#include "wire/rpc.hpp"

namespace idx::server {
namespace {

using grpc::ByteBuffer;
using grpc::ServerContext;
using grpc::ServerWriter;
using grpc::Status;
using ByteStream = grpc::ServerReaderWriter<ByteBuffer, ByteBuffer>;

std::optional<Identity> identity_for(const Endpoint& endpoint) {
  if (!endpoint.uses_tls()) return std::nullopt;
  if (endpoint.certificate_file.empty()) return self_signed_identity();
  return site_identity(endpoint.certificate_file, endpoint.key_file);
}

bool parse(ByteBuffer& bytes, google::protobuf::Message& request) {
  return grpc::SerializationTraits<google::protobuf::Message>::Deserialize(&bytes, &request).ok();
}

[[noreturn]] void refuse_request() {
  throw Error(ErrorCode::invalid_argument, "the request cannot be read; send a message of idx.proto, with UTF-8 in it");
}

ByteBuffer bytes_of(const v1::ViewResponse& response) {
  ByteBuffer bytes;
  bool is_owned = false;
  if (!grpc::SerializationTraits<v1::ViewResponse>::Serialize(response, &bytes, &is_owned).ok()) {
    throw Error(ErrorCode::internal, "a view's response cannot be written");
  }
  return bytes;
}

/// gRPC may still hold the samples after the write, so their slice shares in owning them.
ByteBuffer bytes_of(const ReadBytes& response) {
  std::vector slices{grpc::Slice(response.head)};
  if (const auto& [owner, samples] = response.samples; !samples.empty()) {
    const auto release = [](void* share) { delete static_cast<ResultBytes*>(share); };
    slices.emplace_back(const_cast<char*>(samples.data()), samples.size(), release, new ResultBytes(owner));
  }
  return {slices.data(), slices.size()};
}

void write(Call& call, ByteStream& stream, const ByteBuffer& response) {
  if (!stream.Write(response)) throw Error(ErrorCode::cancelled, "the client has gone");
  call.note_sent(response.Length());
}

enum class Role : std::uint8_t {
  query,
  watch,    ///< Does not keep an idle server alive.
  monitor,  ///< Nor does it count against the limits, since it is needed most when they are reached.
};

class Service final : public v1::Query::Service {
 public:
  explicit Service(Shared& shared) : shared_(shared) {
    serve_as_bytes("Read", &Service::read);
    serve_as_bytes("StreamViews", &Service::stream_views);
  }

  Status ListDatasets(ServerContext* context, const v1::ListDatasetsRequest* request,
                      ServerWriter<v1::ListDatasetsResponse>* stream) override {
    return serve_stream<v1::ListDatasetsResponse>(*context, *request, *stream);
  }

  Status Describe(ServerContext* context, const v1::DescribeRequest* request,
                  ServerWriter<v1::Description>* stream) override {
    return serve_stream<v1::Description>(*context, *request, *stream);
  }

  Status DescribeStep(ServerContext* context, const v1::DescribeStepRequest* request,
                      ServerWriter<v1::StepSummary>* stream) override {
    return serve_stream<v1::StepSummary>(*context, *request, *stream);
  }

  Status Probe(ServerContext* context, const v1::ProbeRequest* request,
               ServerWriter<v1::ProbeResponse>* stream) override {
    return serve_stream<v1::ProbeResponse>(*context, *request, *stream);
  }

  Status GetHistogram(ServerContext* context, const v1::HistogramRequest* request, v1::Histogram* response) override {
    return serve_one(*context, *request, *response);
  }

  Status Find(ServerContext* context, const v1::FindRequest* request, ServerWriter<v1::FindResponse>* stream) override {
    return serve_stream<v1::FindResponse>(*context, *request, *stream);
  }

  Status Watch(ServerContext* context, const v1::WatchRequest* request,
               ServerWriter<v1::StepChanges>* stream) override {
    return serve_stream<v1::StepChanges>(*context, *request, *stream, Role::watch);
  }

  Status GetStats(ServerContext* context, const v1::StatsRequest* request, v1::Stats* response) override {
    return serve_one(*context, *request, *response, Role::monitor);
  }

  Status Ping(ServerContext* /*context*/, const v1::PingRequest* /*request*/, v1::PingResponse* /*response*/) override {
    return Status::OK;
  }

 private:
  /// Replaces the generated handler with one that sees the messages' bytes. On the wire, nothing changes.
  void serve_as_bytes(const std::string& method, Status (Service::*handler)(ServerContext*, ByteStream*)) {
    const int index =
        v1::ReadRequest::descriptor()->file()->FindServiceByName("Query")->FindMethodByName(method)->index();
    MarkMethodStreamed(index, new grpc::internal::BidiStreamingHandler<Service, ByteBuffer, ByteBuffer>(handler, this));
  }

  Status read(ServerContext* context, ByteStream* stream) {
    return serve(*context, Role::query, [&](Call& call) {
      ByteBuffer bytes;
      v1::ReadRequest request;
      if (!stream->Read(&bytes) || !parse(bytes, request)) refuse_request();
      answer(call, request,
             Respond<ReadBytes>([&](const ReadBytes& response) { write(call, *stream, bytes_of(response)); }));
    });
  }

  /// A typed stream would report a request that does not parse as the client's last, and the call would succeed.
  Status stream_views(ServerContext* context, ByteStream* stream) {
    return serve(*context, Role::query, [&](Call& call) {
      bool is_readable = true;
      const ReceiveView receive = [&](v1::ViewRequest& request) {
        ByteBuffer bytes;
        if (!stream->Read(&bytes)) return false;
        is_readable = parse(bytes, request);
        return is_readable;
      };
      answer(call, receive, Respond<v1::ViewResponse>([&](const v1::ViewResponse& response) {
               write(call, *stream, bytes_of(response));
             }));
      if (!is_readable) refuse_request();
    });
  }

  template <class Response>
  Status serve_stream(ServerContext& context, const auto& request, ServerWriter<Response>& stream,
                      Role role = Role::query) {
    return serve(context, role, [&](Call& call) {
      answer(call, request, Respond<Response>([&](const Response& response) {
               if (!stream.Write(response)) throw Error(ErrorCode::cancelled, "the client has gone");
               call.note_sent(response.ByteSizeLong());
             }));
    });
  }

  template <class Response>
  Status serve_one(ServerContext& context, const auto& request, Response& response, Role role = Role::query) {
    return serve(context, role, [&](Call& call) {
      answer(call, request, Respond<Response>([&](const Response& whole) { response = whole; }));
      call.note_sent(response.ByteSizeLong());
    });
  }

  Status serve(ServerContext& context, Role role, const std::function<void(Call&)>& work) {
    Call call(shared_, context.peer(), [&context] { return context.IsCancelled(); }, role != Role::query);
    try {
      std::optional<Clients::Admission> admission;
      call.begin("call");  // Until the request names itself.
      if (role != Role::monitor) admission.emplace(shared_.clients, context.peer());
      work(call);
      call.end();
      return Status::OK;
    } catch (...) {
      const Error error = current_error();
      call.end(error);
      context.AddTrailingMetadata(wire::error_code_key, std::to_string(static_cast<int>(error.code())));
      return wire::status_of(error);
    }
  }

  Shared& shared_;
};

}  // namespace

struct Listener::Running {
  explicit Running(Shared& shared) : service(shared) {}

  Service service;
  std::unique_ptr<grpc::Server> server;
};

Listener::Listener(const Endpoint& endpoint, Shared& shared)
    : dispatcher_(shared.dispatcher), running_(std::make_unique<Running>(shared)) {
  info_.host = host_name();
  info_.address.host = endpoint.announced_host(info_.host);
  info_.root = shared.rank_0.root().path().string();
  info_.token = new_token();
  const std::optional<Identity> identity = identity_for(endpoint);
  if (identity) {
    info_.certificate = identity->trusted;
    info_.server_name = identity->name;
  }
  wire::silence_grpc();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(&running_->service);
  int port = 0;
  builder.AddListeningPort(endpoint.address.text(), credentials_for(info_.token, identity), &port);
  // Otherwise a second server would quietly get half of this one's clients.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Clients ping every few seconds to notice a lost server. Ours free the calls of clients that are lost.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 300'000);
  builder.SetMaxReceiveMessageSize(limits::request_bytes);
  running_->server = builder.BuildAndStart();
  if (!running_->server) {
    throw Error(ErrorCode::io, "cannot listen on " + endpoint.address.text() +
                                   ": the port is in use or not allowed, or the host is not this machine; choose "
                                   "another, or port 0 for a free one");
  }
  running_->server->GetHealthCheckService()->SetServingStatus(v1::Query::service_full_name(), true);
  info_.address.port = static_cast<std::uint16_t>(port);
}

Listener::~Listener() {
  dispatcher_.stop();
  running_->server->Shutdown(std::chrono::system_clock::now());
}

}  // namespace idx::server
