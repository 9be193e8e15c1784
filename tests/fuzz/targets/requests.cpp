// The input is the name of a call, a space, and its request as JSON, which mutates better than protobuf's bytes. The
// server's own answers, scheduler and workers serve it, with no network, from a copy of the frozen datasets.

#include <google/protobuf/util/json_util.h>

#include <ctime>
#include <numeric>
#include <utility>

#include "fuzz/datasets.hpp"
#include "log.hpp"
#include "serve/answers.hpp"
#include "wire/messages.hpp"
#include "work/crew.hpp"

// In place of the server's log, which would bury the fuzzer's.
void idx::server::log_info(const std::string& /*line*/) {}
void idx::server::log_warning(const std::string& /*line*/) {}

namespace idx::fuzz {
namespace {

/// A client may ask for terabytes. This one leaves after so many waits, so much CPU time, or so many bytes.
constexpr int most_waits = 256;
constexpr std::clock_t most_clock = 2 * CLOCKS_PER_SEC;
constexpr std::size_t most_bytes = 1 << 16;

std::string served_folder() {
  const std::filesystem::path folder = scratch_folder() / "served";
  std::filesystem::copy(frozen_folder(), folder, std::filesystem::copy_options::recursive);
  // As large as a grid can be, with nothing stored.
  std::string bits = "V";
  for (int i = 0; i < 20; ++i) bits += "012";
  scratch_file("served/vast.idx",
               "(version)\n6\n(box)\n0 1048575 0 1000000 3 999999\n(fields)\nu float64\n(bits)\n" + bits +
                   "\n(bitsperblock)\n15\n(blocksperfile)\n256\n(filename_template)\n./vast/%04x.bin\n");
  return folder;
}

struct Server {
  server::Executor executor{server::Root(served_folder(), {}), 0, {.cache_bytes = 1 << 20}};
  std::unique_ptr<server::Crew> crew =
      server::crew_of_threads({.ahead_bytes = 1}, [this](const std::string& task) { return executor.execute(task); });
  server::Shared shared{crew->dispatcher(), executor, {}};
};

server::Shared& shared() {
  static Server running;
  return running.shared;
}

void answer(server::Call& call, const v1::ViewRequest& request, const server::Respond<v1::ViewResponse>& respond) {
  bool received = false;
  const server::ReceiveView receive = [&](v1::ViewRequest& next) {
    next = request;
    return !std::exchange(received, true);
  };
  server::answer(call, receive, respond);
}

void answer(server::Call& call, const v1::ReadRequest& request, const server::Respond<v1::ReadResponse>& respond) {
  const server::Respond<server::ReadBytes> join = [&](const server::ReadBytes& parts) {
    v1::ReadResponse response;
    require(response.ParseFromString(parts.head + std::string(parts.samples.bytes)), "a read's bytes are a message");
    respond(response);
  };
  server::answer(call, request, join);
}

template <class Response>
void check_answer(const auto& /*request*/, const std::vector<Response>& responses) {
  require(!responses.empty(), "a call has an answer");
  // An answer in parts is whole only once they are merged.
  Response whole;
  for (const Response& part : responses) whole.MergeFrom(part);
  require(accepts([&] { wire::from_wire(whole); }), "a client takes the answer");
}

void check_answer(const v1::HistogramRequest& /*request*/, const std::vector<v1::Histogram>& responses) {
  const Histogram counted = wire::from_wire(responses.at(0));
  const std::uint64_t outside = counted.below + counted.above + counted.nans + counted.missing;
  require(std::cmp_equal(std::reduce(counted.counts.begin(), counted.counts.end(), outside), counted.samples.volume()),
          "a histogram counts each sample once");
}

void check_answer(const v1::ReadRequest& request, const std::vector<v1::ReadResponse>& responses) {
  std::int64_t samples = 0;
  for (const v1::ReadResponse& response : responses) samples += wire::from_wire(response.chunk().place()).volume();
  require(responses.back().has_report(), "a read ends with its report");
  require(request.held_size() > 0 || samples == wire::from_wire(request.samples()).volume(),
          "a read sends each sample");
}

void check_answer(const v1::ViewRequest& request, const std::vector<v1::ViewResponse>& responses) {
  if (!request.has_update()) return;
  require(responses.size() >= 2 && responses.back().has_done(), "a view ends by saying so");
  const auto take_bricks = [&] {
    const v1::ViewPlan& plan = responses.front().plan();
    wire::from_wire(plan);
    for (const v1::ViewResponse& response : responses) {
      if (response.has_brick()) wire::from_wire(response.brick(), wire::from_wire(plan.field()));
    }
  };
  require(accepts(take_bricks), "a client takes the plan and the bricks");
}

template <class Request, class Response>
bool call_with(const std::string& json) {
  Request request;
  if (!google::protobuf::util::JsonStringToMessage(json, &request).ok()) return false;
  int waits = 0;
  const std::clock_t start = std::clock();
  const auto has_left = [&] { return ++waits > most_waits || std::clock() - start > most_clock; };
  server::Call call(shared(), "fuzzer", has_left, false);
  std::vector<Response> responses;
  std::size_t bytes = 0;
  const server::Respond<Response> respond = [&](const Response& response) {
    if (bytes > most_bytes) throw Error(ErrorCode::cancelled, "the client has gone");
    bytes += responses.emplace_back(response).ByteSizeLong();
  };
  if (!accepts([&] { answer(call, request, respond); })) return false;
  check_answer(request, responses);
  return true;
}

bool run(std::string_view input) {
  const std::string_view name = take_until(input, ' ');
  const std::string json(input);
  if (name == "Describe") return call_with<v1::DescribeRequest, v1::Description>(json);
  if (name == "DescribeStep") return call_with<v1::DescribeStepRequest, v1::StepSummary>(json);
  if (name == "Read") return call_with<v1::ReadRequest, v1::ReadResponse>(json);
  if (name == "Probe") return call_with<v1::ProbeRequest, v1::ProbeResponse>(json);
  if (name == "GetHistogram") return call_with<v1::HistogramRequest, v1::Histogram>(json);
  if (name == "Find") return call_with<v1::FindRequest, v1::FindResponse>(json);
  return name == "StreamViews" && call_with<v1::ViewRequest, v1::ViewResponse>(json);
}

std::vector<std::string> seeds() {
  const std::string text = content_of(tests_folder() / "fuzz/targets/requests.txt");
  std::vector<std::string> inputs;
  for (std::string_view rest = text; !rest.empty();) inputs.emplace_back(take_until(rest, '\n'));
  return inputs;
}

}  // namespace

Target requests_target() { return {run, seeds}; }

}  // namespace idx::fuzz
