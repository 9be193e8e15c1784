#include "serve/listener.hpp"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include "idx/v1/idx.grpc.pb.h"
#include "limits.hpp"
#include "serve/call.hpp"
#include "serve/token.hpp"
#include "wire/messages.hpp"
#include "wire/rpc.hpp"
#include "wire/text.hpp"

namespace idx::server {
namespace {

using grpc::ServerContext;
using grpc::Status;

auto respond_to(auto* stream) {
  return [stream](const auto& response) {
    if (!stream->Write(response)) throw Error(ErrorCode::cancelled, "the client has gone");
  };
}

class Service final : public v1::Query::Service {
 public:
  Service(OpenDatasets& datasets, Dispatcher& dispatcher, const std::string& token)
      : datasets_(datasets), dispatcher_(dispatcher), authorization_(wire::authorization_for(token)) {}

  Status ListDatasets(ServerContext* context, const v1::ListDatasetsRequest* /*request*/,
                      grpc::ServerWriter<v1::ListDatasetsResponse>* stream) override {
    return answer(context, [&](const Call& call) {
      v1::ListDatasetsResponse response;
      for (const std::string& name : call.datasets.root().list()) {
        // The protocol cannot spell any other name.
        if (wire::as_utf8(name) == name) response.add_datasets()->set_name(name);
      }
      stream->Write(response);
    });
  }

  Status Describe(ServerContext* context, const v1::DescribeRequest* request,
                  grpc::ServerWriter<v1::Description>* stream) override {
    return answer(context, [&](const Call& call) {
      stream->Write(wire::to_wire(call.datasets.get(request->dataset())->describe()));
    });
  }

  Status DescribeStep(ServerContext* context, const v1::DescribeStepRequest* request,
                      grpc::ServerWriter<v1::StepSummary>* stream) override {
    return answer(context, [&](const Call& call) {
      stream->Write(
          wire::to_wire(call.datasets.get(request->dataset())->describe_step(request->step(), request->field())));
    });
  }

  Status Read(ServerContext* context, const v1::ReadRequest* request,
              grpc::ServerWriter<v1::ReadResponse>* stream) override {
    return answer(context, [&](const Call& call) { answer_read(call, *request, respond_to(stream)); });
  }

  Status Find(ServerContext* context, const v1::FindRequest* request,
              grpc::ServerWriter<v1::FindResponse>* stream) override {
    return answer(context, [&](const Call& call) { answer_find(call, *request, respond_to(stream)); });
  }

  Status StreamViews(ServerContext* context,
                     grpc::ServerReaderWriter<v1::ViewResponse, v1::ViewRequest>* stream) override {
    const auto receive = [stream](v1::ViewRequest& request) { return stream->Read(&request); };
    return answer(context, [&](const Call& call) { answer_views(call, receive, respond_to(stream)); });
  }

 private:
  /// The only way to a Call, so that none skips the token.
  Status answer(ServerContext* context, const std::function<void(const Call&)>& work) {
    const Call call{datasets_, dispatcher_, context->peer(), [context] { return context->IsCancelled(); }};
    try {
      check_token(*context);
      work(call);
      return Status::OK;
    } catch (...) {
      const Error error = current_error();
      log_failure(call, error);
      context->AddTrailingMetadata(wire::error_code_key, std::to_string(static_cast<int>(error.code())));
      return wire::status_of(error);
    }
  }

  void check_token(const ServerContext& context) const {
    const auto given = context.client_metadata().find(wire::authorization_key);
    if (given == context.client_metadata().end() ||
        !same_secret(authorization_, {given->second.data(), given->second.size()})) {
      throw Error(ErrorCode::unauthenticated,
                  "the token is missing or wrong; send the connection file's as 'authorization: Bearer TOKEN'");
    }
  }

  OpenDatasets& datasets_;
  Dispatcher& dispatcher_;
  std::string authorization_;
};

}  // namespace

struct Listener::Running {
  Running(OpenDatasets& datasets, Dispatcher& dispatcher, const std::string& token)
      : service(datasets, dispatcher, token) {}

  Service service;
  std::unique_ptr<grpc::Server> server;
};

Listener::Listener(const wire::Address& address, OpenDatasets& datasets, Dispatcher& dispatcher)
    : dispatcher_(dispatcher), info_{address, new_token()} {
  if (!address.is_loopback()) {
    throw Error(ErrorCode::unsupported, "cannot listen on " + address.text() +
                                            ": any address but loopback needs TLS, which this release lacks; listen "
                                            "on 127.0.0.1 and connect through ssh -L");
  }
  wire::silence_grpc();
  running_ = std::make_unique<Running>(datasets, dispatcher, info_.token);
  int port = 0;
  grpc::ServerBuilder builder;
  builder.RegisterService(&running_->service);
  builder.AddListeningPort(address.text(), grpc::InsecureServerCredentials(), &port);
  // Otherwise a second server would quietly get half of this one's clients.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Clients ping every few seconds to notice a lost server. Ours free the flows of clients that are lost.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 300'000);
  builder.SetMaxReceiveMessageSize(limits::request_bytes);
  running_->server = builder.BuildAndStart();
  if (!running_->server) {
    throw Error(ErrorCode::io, "cannot listen on " + address.text() +
                                   ": the port is in use or not allowed; choose another, or 0 for a free one");
  }
  info_.address.port = static_cast<std::uint16_t>(port);
}

Listener::~Listener() {
  dispatcher_.stop();
  running_->server->Shutdown(std::chrono::system_clock::now());
}

}  // namespace idx::server
