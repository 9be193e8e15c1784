// Many clients at once, among them one that never reads and some that are killed.
#include <cstdio>
#include <future>
#include <thread>

#include "bench/server_bench.hpp"
#include "bench/server_data.hpp"
#include "client/call.hpp"
#include "server/server_process.hpp"
#include "wire/messages.hpp"

namespace idx::bench {
namespace {

using client::Clock;

constexpr int clients = 32;
constexpr int cache_mib = 64;  ///< Far less than the data, so that the budget is put to the test.
constexpr int queue_mib = 256;
constexpr int other_mib = 192;  ///< What a rank may hold beside these.

View random_view(const Description& cube, test::Dice& dice) {
  View view = whole_volume(cube);
  view.byte_budget = dice.between(1, 64) << 20;
  const auto zoom = static_cast<double>(dice.between(1, 8));
  if (dice.between(0, 3) == 0) {
    view.slice = AxisSlice{static_cast<int>(dice.between(0, 2)), dice.between(0, cube.box.hi[0] - 1)};
  }
  view.camera = default_camera(cube, view.slice, 16.0 / 9, zoom);
  view.camera.parallel = view.slice || dice.coin();
  return view.slice ? view : turned(view, dice);
}

struct Tally {
  double bricks = 0;
  double views = 0;
  double final_views = 0;
};

/// Moves on after a random number of events, so some views are replaced in mid-stream and some become final.
Tally wander(const std::string& connection_file, const std::string& dataset, unsigned seed, Clock::time_point end) {
  std::atomic<bool> was_lost = false;
  const auto note = [&](const ConnectionStatus& status) {
    if (status.state == ConnectionState::lost) was_lost = true;
  };
  const auto source =
      Client({.connection_file = connection_file, .on_status = note, .stream_patience = std::chrono::seconds(0)})
          .open(dataset);
  const Description cube = source->describe();
  const auto stream = source->open_view_stream();
  test::Dice dice(seed);
  ViewChecker checker;
  Tally tally;
  while (Clock::now() < end || tally.bricks == 0) {
    const HeldBricks held = dice.coin() ? checker.held() : HeldBricks{};
    checker.begin(held);
    stream->update(random_view(cube, dice), held);
    ++tally.views;
    bool goes_on = true;
    for (std::int64_t events = dice.between(1, 40); goes_on && events > 0; --events) {
      const ViewEvent event = stream->next().value();
      goes_on = checker.take(event);
      tally.bricks += std::holds_alternative<Brick>(event.content) ? 1 : 0;
    }
    tally.final_views += goes_on ? 0 : 1;
  }
  if (was_lost) throw std::runtime_error("a client lost its connection");
  return tally;
}

/// Asks for the whole dataset, and for a view with all the credit there is, and takes nothing.
class DeafClient {
 public:
  DeafClient(const std::string& connection_file, const std::string& dataset, const Description& cube)
      : link_({.info = wire::read_connection_file(connection_file)}), read_call_(link_), view_call_(link_) {
    v1::ReadRequest read = wire::to_wire(ReadRequest{.field = "f", .samples = lattice_in(cube.box)});
    read.set_dataset(dataset);
    read_ = read_call_.stub().Read(read_call_.context(), read);
    v1::ViewRequest request;
    request.set_credit(std::uint64_t{1} << 40);
    request.mutable_update()->set_dataset(dataset);
    *request.mutable_update()->mutable_view() = wire::to_wire(whole_volume(cube));
    views_ = view_call_.stub().StreamViews(view_call_.context());
    views_->Write(request);
  }

  /// That its calls were waiting all the time, and had not been refused.
  void check() {
    v1::ReadResponse chunk;
    v1::ViewResponse plan;
    if (!read_->Read(&chunk) || !views_->Read(&plan) || !plan.has_plan()) {
      throw std::runtime_error("the client that never reads was not served");
    }
  }

 private:
  client::Link link_;
  client::Call read_call_;
  client::Call view_call_;
  std::unique_ptr<grpc::ClientReader<v1::ReadResponse>> read_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::ViewRequest, v1::ViewResponse>> views_;
};

void kill_a_client(const std::string& program, const std::string& connection_file, const std::string& dataset) {
  QProcess victim;
  victim.setProcessChannelMode(QProcess::ForwardedErrorChannel);
  victim.start(program.c_str(), {"victim", connection_file.c_str(), dataset.c_str()});
  const bool streams = victim.waitForReadyRead(120'000);
  victim.kill();
  victim.waitForFinished();
  if (!streams) throw std::runtime_error("a client that was to be killed got no brick");
}

/// Against the bounds that docs/server.md states.
void check_memory(Client& client) {
  std::vector<double> peak = by_rank(client, "peak_memory");
  for (double& bytes : peak) bytes /= 1 << 20;
  std::vector<double> allowed(peak.size(), cache_mib + other_mib);
  allowed[0] = 2 * queue_mib + other_mib;
  print("memory_mib", peak);
  print("allowed_mib", allowed);
  if (std::ranges::max(by_rank(client, "cache_bytes")) > cache_mib << 20) {
    throw std::runtime_error("a cache holds more than its budget");
  }
#ifndef __SANITIZE_ADDRESS__  // Which holds on to freed memory.
  if (!std::ranges::equal(peak, allowed, std::less_equal())) throw std::runtime_error("a rank took too much memory");
#endif
}

/// The calls of clients that have gone, however they went, must not stay behind.
void check_all_released(Client& client) {
  const auto is_idle = [&] {
    const std::string stats = client.stats();
    return stats.find("\"calls\": 0,") != std::string::npos && stats.find("\"pending_bytes\": 0,") != std::string::npos;
  };
  if (!client::wait_for(is_idle, false, std::chrono::seconds(60))) {
    throw std::runtime_error("the server still works for clients that have gone: " + client.stats());
  }
}

}  // namespace

void run_crowd(const std::string& program, const std::string& root, std::int64_t side, std::chrono::seconds length) {
  const std::string dataset = cube_in(root, side);
  const test::ServerProcess server(
      root, 3,
      {"--threads", "1", "--cache-mib", QString::number(cache_mib), "--queue-mib", QString::number(queue_mib)});
  const std::string file = server.connection_file();
  Client observer(file);
  std::optional<DeafClient> deaf(std::in_place, file, dataset, observer.open(dataset)->describe());

  const Clock::time_point end = Clock::now() + length;
  std::vector<std::future<Tally>> crowd(clients);
  for (unsigned seed = 0; auto& one : crowd) one = std::async(std::launch::async, wander, file, dataset, ++seed, end);
  int killed = 0;
  for (; killed < 2 || Clock::now() < end; ++killed) {
    kill_a_client(program, file, dataset);
    std::this_thread::sleep_for(std::chrono::milliseconds(length) / 20);
  }
  std::vector<double> bricks;
  Tally total;
  for (auto& one : crowd) {
    const Tally tally = one.get();
    bricks.push_back(tally.bricks);
    total.views += tally.views;
    total.final_views += tally.final_views;
  }
  deaf->check();
  deaf.reset();
  print("bricks", bricks);
  print("views", {total.views});
  print("final_views", {total.final_views});
  print("killed", {static_cast<double>(killed)});
  check_memory(observer);
  check_all_released(observer);
}

void run_victim(const std::string& connection_file, const std::string& dataset) {
  const auto source =
      Client({.connection_file = connection_file, .stream_patience = std::chrono::seconds(0)}).open(dataset);
  const View view = whole_volume(source->describe());
  const auto stream = source->open_view_stream();
  stream->update(view, {});
  for (;;) {
    const ViewEvent event = stream->next().value();
    if (const auto* error = std::get_if<Error>(&event.content)) throw Error(*error);
    if (std::holds_alternative<Brick>(event.content)) print("brick", {});
    if (std::holds_alternative<ViewDone>(event.content)) stream->update(view, {});
  }
}

}  // namespace idx::bench
