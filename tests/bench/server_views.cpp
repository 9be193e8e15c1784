// One client's views: how soon they come through a slow link, and what they read from disk.
#include <array>
#include <future>
#include <numeric>

#include "bench/server_bench.hpp"
#include "bench/server_data.hpp"
#include "bench/server_proxy.hpp"
#include "idx/space.hpp"
#include "server/server_process.hpp"

namespace idx::bench {
namespace {

using client::Clock;

constexpr LinkModel slow_link{.bytes_per_second = 50e6 / 8, .round_trip = std::chrono::milliseconds(40)};

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// A new server, whose caches are empty, and a client that has opened a dataset on it through the slow link.
class Visit {
 public:
  Visit(const std::string& root, const std::string& dataset)
      : server_(root, 3),
        proxy_(server_.connection_file(), server_.connection_file() + ".slow", slow_link),
        source_(Client(server_.connection_file() + ".slow").open(dataset)),
        view_(whole_volume(source_->describe())),
        stream_(source_->open_view_stream()) {}

  const View& view() const { return view_; }
  const Proxy& proxy() const { return proxy_; }

  /// Asks for a view, and gives the seconds until its first brick.
  double ask(const View& view, bool keep_bricks = false) {
    const HeldBricks held = keep_bricks ? checker_.held() : HeldBricks{};
    checker_.begin(held);
    const Clock::time_point start = Clock::now();
    stream_->update(view, held);
    for (;;) {
      const ViewEvent event = stream_->next().value();
      const double seconds = seconds_since(start);
      if (!checker_.take(event)) throw std::runtime_error("a view has no brick to send");
      if (std::holds_alternative<Brick>(event.content)) return seconds;
    }
  }

  /// Takes bricks for this long, or until the view is final.
  void receive(double seconds) {
    const Clock::time_point start = Clock::now();
    while (seconds_since(start) < seconds && checker_.take(stream_->next().value())) {
    }
  }

 private:
  test::ServerProcess server_;
  Proxy proxy_;
  std::shared_ptr<Source> source_;
  View view_;
  std::unique_ptr<ViewStream> stream_;
  ViewChecker checker_;
};

void measure_first_bricks(const std::string& root, const std::string& small, const std::string& large) {
  const auto visiting = [&](const std::string& name, const std::string& dataset) {
    return Contestant{name, [&root, &dataset] {
                        Visit visit(root, dataset);
                        return visit.ask(visit.view());
                      }};
  };
  std::vector contestants{visiting("first_small", small), visiting("first_large", large)};
  race(contestants, 9);
  print(contestants);
}

/// The share of the time from the request to the final picture in which the link carried bytes to the client.
double busy_share(Visit& visit) {
  const std::int64_t before = visit.proxy().delivered_bytes();
  const Clock::time_point start = Clock::now();
  visit.ask(visit.view());
  visit.receive(3600);
  return (visit.proxy().delivered_bytes() - before) / slow_link.bytes_per_second / seconds_since(start);
}

/// Each has its own server and link, and mostly waits for that, so they run side by side.
void measure_busy_shares(const std::string& root, const std::string& small, const std::string& large) {
  Visit to_small(root, small);
  Visit to_large(root, large);
  auto small_share = std::async(std::launch::async, busy_share, std::ref(to_small));
  print("busy_large", {busy_share(to_large)});
  print("busy_small", {small_share.get()});
}

/// Each move comes with nearly all of the old view pending. Every other one keeps the bricks that it has.
void measure_moves(const std::string& root, const std::string& dataset) {
  Visit visit(root, dataset);
  test::Dice dice(1);
  visit.ask(visit.view());
  std::vector<double> seconds;
  for (int move = 0; move < 20; ++move) {
    visit.receive(dice.between(100, 900) / 1000.0);
    seconds.push_back(visit.ask(turned(visit.view(), dice), move % 2 == 1));
  }
  print("move", seconds);
}

/// A parallel camera's frustum is a prism, so it misses a box just if a line in the picture's plane separates them.
/// That is a side of the picture, or the image of one of the box's edges.
bool frustum_touches(const View& view, const Vector3& centre, const Vector3& half_size) {
  const Camera& camera = view.camera;
  const Vector3 forward = normalized(camera.focal_point - camera.position);
  const Vector3 right = normalized(cross(forward, camera.up));
  const Vector3 up = cross(right, forward);
  const double half_width = camera.parallel_scale * view.width / view.height;
  const std::array normals{right, up, cross(forward, along(0)), cross(forward, along(1)), cross(forward, along(2))};
  return std::ranges::all_of(normals, [&](const Vector3& normal) {
    double reach = half_width * std::abs(dot(right, normal)) + camera.parallel_scale * std::abs(dot(up, normal));
    for (int axis = 0; axis < 3; ++axis) reach += half_size[axis] * std::abs(normal[axis]);
    return std::abs(dot(centre - camera.focal_point, normal)) <= reach;
  });
}

/// Block 0 spans the cube. The blocks of each later level share it out by the template's first digits.
std::int64_t blocks_touched(const Description& cube, const View& view, int finest_level) {
  std::int64_t blocks = 1;
  for (int digits = 0; digits < finest_level - cube.bits_per_block; ++digits) {
    const Index3 size = cube.bits.stride(digits);
    const Vector3 half_size{(size[0] - 1) / 2.0, (size[1] - 1) / 2.0, (size[2] - 1) / 2.0};
    for (std::int64_t z = 0; z < cube.box.hi[2]; z += size[2]) {
      for (std::int64_t y = 0; y < cube.box.hi[1]; y += size[1]) {
        for (std::int64_t x = 0; x < cube.box.hi[0]; x += size[0]) {
          blocks += frustum_touches(view, Vector3{1.0 * x, 1.0 * y, 1.0 * z} + half_size, half_size) ? 1 : 0;
        }
      }
    }
  }
  return blocks;
}

double bytes_read(Client& client) {
  const std::vector<double> bytes = by_rank(client, "read_bytes");
  return std::accumulate(bytes.begin(), bytes.end(), 0.0);
}

/// Disk reads over the bytes of the blocks in the frustum, on the levels that the view uses.
double read_ratio(const std::string& root, const std::string& dataset, int ranks, std::uint64_t budget) {
  const test::ServerProcess server(root, ranks);
  Client client(server.connection_file());
  const auto source = client.open(dataset);
  const Description cube = source->describe();
  View view = whole_volume(cube);
  view.camera.parallel = true;
  view.camera.parallel_scale /= 8;
  view.byte_budget = budget;

  const auto stream = source->open_view_stream();
  stream->update(view, {});
  ViewChecker checker;
  while (checker.take(stream->next().value())) {
  }
  const int level = std::ranges::max(checker.plan().bricks, {}, &PlannedBrick::level).level;
  return bytes_read(client) /
         static_cast<double>(blocks_touched(cube, view, level) * sizeof(float) << cube.bits_per_block);
}

}  // namespace

void run_first_bricks(const std::string& root, std::int64_t side) {
  measure_first_bricks(root, cube_in(root, side / 4), cube_in(root, side));
}

void run_slow_link(const std::string& root, std::int64_t side) {
  const std::string small = cube_in(root, side / 4);
  const std::string large = cube_in(root, side);
  measure_moves(root, large);
  measure_busy_shares(root, small, large);
}

void run_zoom(const std::string& root, std::int64_t side) {
  const std::string dataset = cube_in(root, side);
  // No budget holds this view back, so it needs every block that is counted.
  constexpr std::uint64_t budget = std::uint64_t{8} << 30;
  for (const int ranks : {1, 3, 5, 9})
    print("reads_" + std::to_string(ranks), {read_ratio(root, dataset, ranks, budget)});
}

}  // namespace idx::bench
