#include "idx/client.hpp"

#include "client/connection.hpp"
#include "client/remote_view_stream.hpp"
#include "wire/messages.hpp"
#include "wire/samples.hpp"
#include "wire/text.hpp"

namespace idx {
namespace {

using Stub = v1::Query::Stub;
using client::Connection;

/// Gives each response of a stream to `use`. If that throws, dropping the context cancels the call.
template <class Request, class Response>
void ask(Connection& connection,
         std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*, const Request&),
         const Request& request, const auto& use) {
  const auto context = connection.new_context();
  const auto call = (connection.stub().*method)(context.get(), request);
  for (Response response; call->Read(&response);) connection.checked([&] { use(response); });
  const grpc::Status status = call->Finish();
  if (!status.ok()) throw connection.failure(status, *context);
}

template <class Request, class Response>
Response ask(Connection& connection,
             std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*, const Request&),
             const Request& request) {
  Response whole;
  ask(connection, method, request, [&](const Response& part) { whole.MergeFrom(part); });
  return whole;
}

class RemoteSource final : public Source {
 public:
  RemoteSource(std::shared_ptr<Connection> connection, const std::string& dataset)
      : connection_(std::move(connection)), dataset_(wire::as_utf8(dataset)) {}

  Description describe() override {
    v1::DescribeRequest request;
    request.set_dataset(dataset_);
    const v1::Description response = ask(*connection_, &Stub::Describe, request);
    return connection_->checked([&] { return wire::from_wire(response); });
  }

  StepSummary describe_step(std::int64_t step, const std::string& field) override {
    v1::DescribeStepRequest request;
    request.set_dataset(dataset_);
    request.set_step(step);
    request.set_field(wire::as_utf8(field));
    const v1::StepSummary response = ask(*connection_, &Stub::DescribeStep, request);
    return connection_->checked([&] { return wire::from_wire(response); });
  }

  ReadReport read(const ReadRequest& request, std::span<std::byte> destination) override {
    constexpr int most_attempts = 3;
    for (int attempt = 1;; ++attempt) {
      try {
        return read_once(request, destination);
      } catch (const Error& error) {
        // A caller who named no generation is as content with the step's replacement.
        if (error.code() != ErrorCode::stale || request.generation != 0 || attempt == most_attempts) throw;
      }
    }
  }

  FindResult find(const FindRequest& request) override {
    v1::FindRequest message = wire::to_wire(request);
    message.set_dataset(dataset_);
    v1::FindResponse whole;
    ask(*connection_, &Stub::Find, message, [&](const v1::FindResponse& part) { whole.MergeFrom(part); });
    return connection_->checked([&] { return wire::from_wire(whole); });
  }

  std::unique_ptr<ViewStream> open_view_stream() override {
    return client::open_remote_view_stream(connection_, dataset_);
  }

 private:
  ReadReport read_once(const ReadRequest& request, std::span<std::byte> destination) {
    v1::ReadRequest message = wire::to_wire(request);
    message.set_dataset(dataset_);
    *message.mutable_encoding() = wire::shuffled_zstd();
    message.set_result_bytes(destination.size());
    std::int64_t received = 0;
    std::optional<ReadReport> report;
    ask(*connection_, &Stub::Read, message, [&](const v1::ReadResponse& response) {
      if (response.has_report()) report = wire::from_wire(response.report());
      if (!response.has_chunk()) return;
      wire::paste_chunk(response.chunk(), destination, request.samples.count);
      received += wire::from_wire(response.chunk().place()).volume();
    });
    if (!report || received != request.samples.volume()) throw connection_->bad_answer("the read is incomplete");
    return *report;
  }

  std::shared_ptr<Connection> connection_;
  std::string dataset_;
};

}  // namespace

Client::Client(const std::string& connection_file) : connection_(std::make_shared<Connection>(connection_file)) {}

Client::Client(ClientOptions options) : Client(options.connection_file) {}

ConnectionStatus Client::status() const { return {ConnectionState::connected}; }

void Client::reconnect() {}

void Client::close() {}

std::vector<std::string> Client::list() {
  const v1::ListDatasetsResponse response = ask(*connection_, &Stub::ListDatasets, v1::ListDatasetsRequest{});
  std::vector<std::string> names;
  for (const auto& entry : response.datasets()) names.push_back(entry.name());
  return names;
}

std::shared_ptr<Source> Client::open(const std::string& name) {
  auto source = std::make_shared<RemoteSource>(connection_, name);
  source->describe();
  return source;
}

}  // namespace idx
