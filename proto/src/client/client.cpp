#include "idx/client.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "client/call.hpp"
#include "client/connection.hpp"
#include "client/remote_streams.hpp"
#include "wire/chunk_framing.hpp"
#include "wire/messages.hpp"
#include "wire/samples.hpp"
#include "wire/text.hpp"

namespace idx {
namespace {

using client::Call;
using client::Connection;

/// Runs `work` with a call, and again with a call on the next link if this one fails. The call itself may be what
/// breaks the links, so it gets only a few in a row on which `progress` does not rise.
template <class Work>
auto with_call(Connection& connection, const Work& work, const std::int64_t& progress = 0) {
  constexpr int most_failures = 4;
  for (int failures = 0;;) {
    const std::shared_ptr<client::Link> link = connection.link_for_call();
    const std::int64_t before = progress;
    try {
      Call call(*link);
      return work(call);
    } catch (const client::LinkFailure& failure) {
      connection.drop(*link, failure);
      failures = progress > before ? 0 : failures + 1;
      if (failures == most_failures) throw;
    }
  }
}

/// An answer that is one message, or comes in parts.
template <class Response>
Response fetch(Call& call, const std::string& method, const google::protobuf::Message& request) {
  const auto stream = call.start(method, request);
  Response whole;
  Response part;
  for (grpc::ByteBuffer bytes; stream->Read(&bytes); whole.MergeFrom(part)) call.parse(bytes, part);
  call.check(stream->Finish());
  return whole;
}

/// A read that keeps what it has when a link fails.
class Reading {
 public:
  Reading(v1::ReadRequest request, const Index3& count, std::span<std::byte> destination)
      : request_(std::move(request)), count_(count), destination_(destination) {}

  ReadReport run(Connection& connection) {
    return with_call(connection, [&](Call& call) { return receive(call); }, received_);
  }

 private:
  ReadReport receive(Call& call) {
    *request_.mutable_encoding() = call.link().is_near() ? v1::Encoding() : wire::shuffled_zstd();
    const auto stream = call.start("Read", request_);
    std::optional<ReadReport> report;
    v1::ReadResponse response;
    for (grpc::ByteBuffer bytes; stream->Read(&bytes);) {
      if (call.checked([&] { return take_raw_chunk(bytes); })) continue;
      call.parse(bytes, response);
      call.checked([&] {
        if (response.has_chunk())
          take(response.chunk(), [&] { wire::paste_chunk(response.chunk(), destination_, count_); });
        if (response.has_report()) report = wire::from_wire(response.report());
      });
    }
    call.check(stream->Finish());
    call.checked([&] {
      if (!report || received_ != Box{{}, count_}.volume()) wire::refuse("the read is incomplete");
    });
    report->states = std::move(states_);
    return *report;
  }

  /// Copies the samples straight from gRPC's buffers. False if the response has another form.
  bool take_raw_chunk(grpc::ByteBuffer& bytes) {
    grpc::ProtoBufferReader slices(&bytes);
    google::protobuf::io::CodedInputStream response(&slices);
    const std::optional<v1::Chunk> chunk = wire::read_head_of_raw_chunk(response, bytes.Length());
    if (!chunk) return false;
    const auto fill = [&](std::span<std::byte> row) {
      if (!response.ReadRaw(row.data(), static_cast<int>(row.size()))) wire::refuse("a chunk ends early");
    };
    take(*chunk,
         [&] { wire::paste_rows(*chunk, bytes.Length() - response.CurrentPosition(), destination_, count_, fill); });
    return true;
  }

  void take(const v1::Chunk& chunk, const std::function<void()>& paste) {
    // More would pass the server's limit on requests. A chunk that is left out is only sent again.
    constexpr int most_held = 65'536;
    const Box place = wire::from_wire(chunk.place());
    if (!places_.insert(place).second) return;
    paste();
    wire::paste_states(chunk, states_, count_);
    received_ += place.volume();
    request_.set_generation(chunk.generation());
    if (request_.held_size() < most_held) *request_.add_held() = chunk.place();
  }

  v1::ReadRequest request_;
  Index3 count_;
  std::span<std::byte> destination_;
  std::vector<SampleState> states_;
  std::set<Box> places_;
  std::int64_t received_ = 0;
};

/// Of a probe. More would pass the server's limit on requests.
constexpr std::size_t points_in_a_call = 100'000;

/// Adds further points to each step.
void append(ProbeResult& whole, const ProbeResult& part) {
  if (!std::ranges::equal(whole.steps, part.steps, {}, &ProbedStep::step, &ProbedStep::step)) {
    throw Error(ErrorCode::stale, "the steps changed during the probe; ask again");
  }
  for (std::size_t i = 0; i < whole.steps.size(); ++i) {
    ProbedStep& step = whole.steps[i];
    const ProbedStep& more = part.steps[i];
    step.data.insert(step.data.end(), more.data.begin(), more.data.end());
    step.states.insert(step.states.end(), more.states.begin(), more.states.end());
    if (step.problem.empty()) step.problem = more.problem;
  }
}

class RemoteSource final : public Source {
 public:
  RemoteSource(std::shared_ptr<Connection> connection, std::string dataset)
      : connection_(std::move(connection)), dataset_(std::move(dataset)) {}

  Description describe() override { return ask<Description, v1::Description>("Describe", v1::DescribeRequest{}); }

  StepSummary describe_step(std::int64_t step, const std::string& field) override {
    v1::DescribeStepRequest request;
    request.set_step(step);
    request.set_field(wire::as_utf8(field));
    return ask<StepSummary, v1::StepSummary>("DescribeStep", request);
  }

  ReadReport read(const ReadRequest& request, std::span<std::byte> destination) override {
    v1::ReadRequest message = wire::to_wire(request);
    message.set_dataset(dataset_);
    message.set_result_bytes(destination.size());
    constexpr int most_attempts = 3;
    for (int attempt = 1;; ++attempt) {
      try {
        return Reading(message, request.samples.count, destination).run(*connection_);
      } catch (const Error& error) {
        // A caller who named no generation is as content with the step's replacement.
        if (error.code() != ErrorCode::stale || request.generation != 0 || attempt == most_attempts) throw;
      }
    }
  }

  FindResult find(const FindRequest& request) override {
    return ask<FindResult, v1::FindResponse>("Find", wire::to_wire(request));
  }

  ProbeResult probe(const ProbeRequest& request) override {
    ProbeResult whole = probe_from(request, 0);
    if (std::ssize(request.points) * std::ssize(whole.steps) > most_probe_values) {
      throw Error(ErrorCode::invalid_argument, "a probe takes at most " + std::to_string(most_probe_values) +
                                                   " values; ask for fewer points or steps");
    }
    for (std::size_t first = points_in_a_call; first < request.points.size(); first += points_in_a_call) {
      append(whole, probe_from(request, first));
    }
    return whole;
  }

  Histogram histogram(const HistogramRequest& request) override {
    return ask<Histogram, v1::Histogram>("GetHistogram", wire::to_wire(request));
  }

  std::unique_ptr<ViewStream> open_view_stream() override { return open_remote_view_stream(connection_, dataset_); }

  std::unique_ptr<Watch> watch(const std::vector<StepEntry>& known) override {
    return open_remote_watch(connection_, dataset_, known);
  }

 private:
  ProbeResult probe_from(const ProbeRequest& request, std::size_t first) {
    const auto points =
        std::span(request.points).subspan(first, std::min(points_in_a_call, request.points.size() - first));
    const ProbeRequest part{request.field, request.steps, {points.begin(), points.end()}};
    return ask<ProbeResult, v1::ProbeResponse>("Probe", wire::to_wire(part));
  }

  template <class Result, class Response, class Request>
  Result ask(const std::string& method, Request request) {
    request.set_dataset(dataset_);
    return with_call(*connection_, [&](Call& call) -> Result {
      const auto response = fetch<Response>(call, method, request);
      return call.checked([&] { return wire::from_wire(response); });
    });
  }

  std::shared_ptr<Connection> connection_;
  std::string dataset_;
};

/// The single numbers and strings of a message. Protobuf's own JSON would put 64-bit integers in quotes.
nlohmann::ordered_json plain_fields_of(const google::protobuf::Message& message) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& values = *message.GetReflection();
  nlohmann::ordered_json object;
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const Field* field = message.GetDescriptor()->field(i);
    if (field->is_repeated()) continue;
    nlohmann::ordered_json& value = object[std::string(field->name())];
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT32: value = values.GetInt32(message, field); break;
      case Field::CPPTYPE_INT64: value = values.GetInt64(message, field); break;
      case Field::CPPTYPE_UINT32: value = values.GetUInt32(message, field); break;
      case Field::CPPTYPE_UINT64: value = values.GetUInt64(message, field); break;
      case Field::CPPTYPE_DOUBLE: value = values.GetDouble(message, field); break;
      case Field::CPPTYPE_STRING: value = values.GetString(message, field); break;
      default: break;
    }
  }
  return object;
}

}  // namespace

Client::Client(ClientOptions options) : connection_(std::make_shared<Connection>(std::move(options))) {}

Client::Client(const std::string& connection_file) : Client(ClientOptions{.connection_file = connection_file}) {}

std::vector<std::string> Client::list() {
  const v1::ListDatasetsResponse response = with_call(*connection_, [](Call& call) {
    return fetch<v1::ListDatasetsResponse>(call, "ListDatasets", v1::ListDatasetsRequest{});
  });
  std::vector<std::string> names;
  for (const auto& entry : response.datasets()) names.push_back(entry.name());
  return names;
}

std::shared_ptr<Source> Client::open(const std::string& name) {
  if (wire::as_utf8(name) != name) {
    throw Error(ErrorCode::invalid_argument,
                "the name '" + name + "' is not UTF-8, which the protocol needs; rename the dataset, or link to it");
  }
  auto source = std::make_shared<RemoteSource>(connection_, name);
  source->describe();
  return source;
}

std::string Client::stats() {
  const v1::Stats stats =
      with_call(*connection_, [](Call& call) { return fetch<v1::Stats>(call, "GetStats", v1::StatsRequest{}); });
  nlohmann::ordered_json object = plain_fields_of(stats);
  object["ranks"] = nlohmann::ordered_json::array();
  for (const v1::RankStats& rank : stats.ranks()) object["ranks"].push_back(plain_fields_of(rank));
  return object.dump(2);
}

ConnectionStatus Client::status() const { return connection_->status(); }

void Client::reconnect() { connection_->reconnect(); }

void Client::close() { connection_->close(); }

}  // namespace idx
