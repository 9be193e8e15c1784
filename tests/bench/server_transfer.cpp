// An exact read of a whole cube through the server, against the same bytes in a gRPC stream that has nothing to do.
#include <grpcpp/create_channel.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <cstring>

#include "bench/server_bench.hpp"
#include "bench/server_data.hpp"
#include "idx/v1/idx.grpc.pb.h"
#include "server/server_process.hpp"

namespace idx::bench {
namespace {

constexpr int turns = 7;
constexpr std::size_t message_bytes = 1 << 20;

/// Sends messages that it has ready in memory.
class BareStream final : public v1::Query::Service {
 public:
  explicit BareStream(std::span<const std::byte> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += message_bytes) {
      std::string& raw = *messages_.emplace_back().mutable_chunk()->mutable_data()->mutable_raw();
      raw.assign(reinterpret_cast<const char*>(&bytes[at]), std::min(message_bytes, bytes.size() - at));
    }
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                  .RegisterService(this)
                  .BuildAndStart();
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    stub_ = v1::Query::NewStub(
        grpc::CreateCustomChannel("127.0.0.1:" + std::to_string(port), grpc::InsecureChannelCredentials(), arguments));
  }

  void receive(std::span<std::byte> bytes) {
    grpc::ClientContext context;
    const auto stream = stub_->Read(&context, {});
    for (v1::ReadResponse response; stream->Read(&response);) {
      bytes = bytes.subspan(response.chunk().data().raw().copy(reinterpret_cast<char*>(bytes.data()), bytes.size()));
    }
    if (!stream->Finish().ok()) throw std::runtime_error("the bare stream failed");
  }

  grpc::Status Read(grpc::ServerContext* /*context*/, const v1::ReadRequest* /*request*/,
                    grpc::ServerWriter<v1::ReadResponse>* stream) override {
    for (const v1::ReadResponse& message : messages_) stream->Write(message);
    return grpc::Status::OK;
  }

 private:
  std::vector<v1::ReadResponse> messages_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<v1::Query::Stub> stub_;
};

}  // namespace

void run_transfer(const std::string& root, std::int64_t side) {
  const std::string name = cube_in(root, side);
  const ReadRequest request{"f", 0, {.count = {side, side, side}}};
  const test::ServerProcess alone(root, 1);
  const test::ServerProcess on_ranks(root, 3);
  const auto from_one = Client(alone.connection_file()).open(name);
  const auto from_three = Client(on_ranks.connection_file()).open(name);

  std::vector<std::byte> expected(request.samples.volume() * sizeof(float));
  from_one->read(request, expected);
  if (!is_cube_data(request.samples, expected)) throw std::runtime_error("the server sent other values");
  BareStream bare(expected);

  std::vector<std::byte> found(expected.size());
  const auto contestant = [&](const std::string& label, const std::function<void()>& work) {
    return Contestant{label, [&, label, work] {
                        std::memset(found.data(), 0xff, found.size());
                        const double seconds = seconds_of(work);
                        if (std::memcmp(found.data(), expected.data(), found.size()) != 0)
                          throw std::runtime_error(label + " gave other values");
                        return seconds;
                      }};
  };
  std::vector contestants{contestant("bare", [&] { bare.receive(found); }),
                          contestant("one_rank", [&] { from_one->read(request, found); }),
                          contestant("three_ranks", [&] { from_three->read(request, found); })};
  race(contestants, turns);
  print(contestants);
}

}  // namespace idx::bench
