// idx::Client against a real server, behind a proxy that breaks the connection at chosen bytes.
#include "idx/client.hpp"

#include <QTest>
#include <csignal>
#include <deque>
#include <fstream>
#include <future>
#include <mutex>
#include <set>

#include "bench/server_data.hpp"
#include "bench/server_proxy.hpp"
#include "client/credit_window.hpp"
#include "idx/dataset.hpp"
#include "idx/writer.hpp"
#include "server/server_process.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"

using namespace idx;
using namespace idx::test;
using namespace std::chrono_literals;

namespace {

constexpr std::int64_t side = 128;
constexpr double brick_bytes = 100'000;

/// A server that always has a brick ready, a link with a queue, and a client that answers each brick at once.
class ModelLink {
 public:
  explicit ModelLink(double round_trip) : round_trip_(round_trip) { answer(0); }

  /// Gives the share of the time in which the link was busy.
  double run(double bytes_per_second, int bricks) {
    const double start = wire_free_;
    for (int i = 0; i < bricks; ++i, credit_ -= brick_bytes) {
      for (; credit_ <= 0; grants_.pop_front()) {
        now_ = grants_.at(0).first;
        credit_ += grants_.at(0).second;
      }
      wire_free_ = std::max(wire_free_, now_) + brick_bytes / bytes_per_second;
      const double arrival = wire_free_ + round_trip_ / 2;
      window_.consume(brick_bytes, client::Clock::time_point(ticks(arrival)), ticks(round_trip_));
      answer(arrival);
    }
    return bricks * brick_bytes / bytes_per_second / (wire_free_ - start);
  }

  double window() const { return window_.size(); }

 private:
  static client::Clock::duration ticks(double seconds) {
    return std::chrono::duration_cast<client::Clock::duration>(std::chrono::duration<double>(seconds));
  }

  void answer(double time) { grants_.emplace_back(time + round_trip_ / 2, window_.take_credit()); }

  double round_trip_;
  client::CreditWindow window_;
  std::deque<std::pair<double, double>> grants_;  ///< When each reaches the server, and its bytes.
  double credit_ = 0;
  double now_ = 0;
  double wire_free_ = 0;
};

/// The events of one view so far.
struct Received {
  int plans = 0;
  std::size_t planned = 0;
  std::vector<Brick> bricks;
  bool done = false;

  /// Throws the view's error.
  void take(ViewStream& stream, std::size_t most_bricks = SIZE_MAX) {
    while (!done && bricks.size() < most_bricks) {
      const ViewEvent event = stream.next().value();
      if (const auto* error = std::get_if<Error>(&event.content)) throw Error(*error);
      if (const auto* brick = std::get_if<Brick>(&event.content)) bricks.push_back(*brick);
      if (const auto* plan = std::get_if<ViewPlan>(&event.content)) {
        ++plans;
        planned = plan->bricks.size();
      }
      done = std::holds_alternative<ViewDone>(event.content);
    }
  }

  bool is_the_cube_once() const {
    std::set<Lattice> right;
    for (const Brick& brick : bricks) {
      if (bench::is_cube_data(brick.samples, brick.data)) right.insert(brick.samples);
    }
    return done && plans == 1 && right.size() == planned && bricks.size() == planned;
  }
};

}  // namespace

class ClientTest : public QObject {
  Q_OBJECT

  QTemporaryDir root_;
  std::optional<ServerProcess> server_;
  std::optional<bench::Proxy> proxy_;
  View view_;

  std::string path(const char* name) const { return root_.filePath(name).toStdString(); }
  std::string file() const { return path("proxied.json"); }
  void link_to(const ServerProcess& server) {
    // Slow enough that a view is not all in the socket at once.
    proxy_.emplace(server.connection_file(), file(), bench::LinkModel{.bytes_per_second = 40e6});
  }

  void write_small(const char* name, std::int64_t step) {
    write_step(path(name), {.size = {8, 8, 8}, .fields = {{"f"}}, .options = {.sync = false}}, step,
               [](const Index3& at, int) { return at[0]; });
  }

 private slots:
  void initTestCase() {
    bench::write_cube(path("cube.idx"), side);
    view_ = bench::whole_volume(Dataset(path("cube.idx")).describe());
    server_.emplace(root_.path().toStdString(), 1);
  }

  void init() { link_to(*server_); }

  void the_window_follows_twice_the_bandwidth_delay_product() {
    for (const double round_trip : {0.04, 0.15}) {
      ModelLink link(round_trip);
      for (const double megabits : {50, 1000, 5, 200}) {
        const double rate = megabits * 1e6 / 8;
        link.run(rate, 3000);
        QCOMPARE_GT(link.run(rate, 500), 0.99);
        QCOMPARE_GE(link.window(), 1.8 * rate * round_trip);
        QCOMPARE_LE(link.window(), std::max(2.5 * rate * round_trip, brick_bytes + 1));
      }
    }
  }

  void a_view_resumes_without_resending() {
    const auto source = Client(file()).open("cube.idx");
    const auto stream = source->open_view_stream();
    std::vector<std::int64_t> bytes;
    for (const bool breaks : {false, true}) {
      const std::int64_t before = proxy_->delivered_bytes();
      if (breaks) proxy_->break_after(bytes[0] / 2);
      stream->update(view_, {});
      Received received;
      received.take(*stream);
      QVERIFY(received.is_the_cube_once());
      bytes.push_back(proxy_->delivered_bytes() - before);
    }
    QCOMPARE(proxy_->connections(), 2);
    QCOMPARE_LT(bytes[1], bytes[0] * 1.2);
  }

  void a_read_resumes_without_resending() {
    const auto source = Client(file()).open("cube.idx");
    const ReadRequest request{.field = "f", .samples = {.count = {side, side, side}}};
    std::vector<std::int64_t> bytes;
    for (const bool breaks : {false, true}) {
      const std::int64_t before = proxy_->delivered_bytes();
      if (breaks) proxy_->break_after(bytes[0] * 3 / 4);
      Bytes values(side * side * side * sizeof(float));
      source->read(request, values);
      QVERIFY(bench::is_cube_data(request.samples, values));
      bytes.push_back(proxy_->delivered_bytes() - before);
    }
    QCOMPARE(proxy_->connections(), 2);
    QCOMPARE_LT(bytes[1], bytes[0] * 1.4);
  }

  void a_view_goes_on_with_another_server_and_the_states_tell() {
    std::mutex mutex;
    std::vector<ConnectionState> states;
    Client client({.connection_file = file(), .on_status = [&](const ConnectionStatus& status) {
                     const std::lock_guard lock(mutex);
                     if (states.empty() || states.back() != status.state) states.push_back(status.state);
                   }});
    const auto source = client.open("cube.idx");
    const auto stream = source->open_view_stream();
    stream->update(view_, {});
    Received received;
    received.take(*stream, 3);
    const ServerProcess other(root_.path().toStdString(), 1, {"--tls"});
    link_to(other);
    received.take(*stream);
    QVERIFY(received.is_the_cube_once());
    client.close();
    using enum ConnectionState;
    QCOMPARE(states, (std::vector{connecting, connected, lost, connected}));
  }

  void a_view_never_mixes_two_writings_of_a_step() {
    const auto source = Client(file()).open("cube.idx");
    const auto stream = source->open_view_stream();
    stream->update(view_, {});
    Received received;
    received.take(*stream, 3);
    proxy_.reset();
    bench::write_cube(path("cube.idx"), side);
    link_to(*server_);
    IDX_VERIFY_ERROR(stale, "replaced", received.take(*stream));
    stream->update(view_, {received.bricks[0].generation, {received.bricks[0].samples}});
    received = {};
    received.take(*stream);
    QVERIFY(received.is_the_cube_once());
  }

  void a_watch_reports_what_it_missed_once() {
    write_small("live.idx", 0);
    const auto source = Client(file()).open("live.idx");
    const auto watch = source->watch(source->describe().steps);
    write_small("live.idx", 1);
    QCOMPARE(watch->next().value().committed.at(0).number, 1);
    proxy_.reset();
    write_small("live.idx", 2);
    remove_steps(path("live.idx"), 0, 0);
    link_to(*server_);
    const StepChanges missed{.committed = {Dataset(path("live.idx")).describe().step(2)}, .dropped = {0}};
    QVERIFY(watch->next() == missed);
  }

  void a_watch_may_know_more_steps_than_a_request_can_name() {
    constexpr int steps = 800'000;
    std::ofstream(path("long.idx")) << "(version)\n6\n(box)\n0 3 0 3 0 3\n(fields)\nf float32\n(bits)\nV012012\n"
                                       "(bitsperblock)\n6\n(blocksperfile)\n1\n(time)\n1 "
                                    << steps << " t%06d/\n(filename_template)\n./long/%04x.bin\n";
    const auto source = Client(file()).open("long.idx");
    std::vector<StepEntry> known = source->describe().steps;
    const StepChanges expected{.committed = {known.back()}, .dropped = {0}};
    for (StepEntry& step : known) --step.number;
    QCOMPARE(std::ssize(known), steps);
    QVERIFY(source->watch(known)->next() == expected);
  }

  void an_attribute_may_be_longer_than_a_usual_message() {
    const std::string deck(5 << 20, 'x');
    Writer writer(path("deck.idx"), {.size = {1, 1, 1}, .fields = {{"f"}}, .options = {.sync = false}});
    Step step = writer.begin_step(0, {.attributes = {{"deck", deck}}});
    const std::vector<float> values(1);
    step.put("f", {{}, {1, 1, 1}}, values);
    step.commit();
    QVERIFY(Client(file()).open("deck.idx")->describe_step(0, "f").attributes.at("deck") == deck);
  }

  void a_name_that_the_protocol_cannot_spell_is_refused_as_such() {
    IDX_VERIFY_ERROR(invalid_argument, "not UTF-8", Client(file()).open("caf\xe9.idx"));
  }

  void large_probes_and_bricks_travel_in_pieces() {
    const auto source = Client(file()).open("cube.idx");
    Dice dice(1);
    ProbeRequest request{.field = "f*2"};
    for (int i = 0; i < 250'000; ++i) request.points.push_back(dice.triple(0, 20));
    QVERIFY(source->probe(request) == Dataset(path("cube.idx")).probe(request));

    const Field wide{"f", ScalarType::float64, 24};
    const Formula noise = [](const Index3& at, int c) {
      return std::sin(c + 24 * (at[0] + 32 * (at[1] + 32 * at[2])));
    };
    write_step(path("wide.idx"), {.size = {32, 32, 32}, .fields = {wide}, .options = {.sync = false}}, 0, noise);
    const auto wide_source = Client(file()).open("wide.idx");
    const auto stream = wide_source->open_view_stream();
    stream->update(bench::whole_volume(wide_source->describe()), {});
    proxy_->break_after(4'000'000);
    Received received;
    received.take(*stream);
    QCOMPARE(proxy_->connections(), 3);
    QVERIFY(received.bricks.at(0).data == evaluate(wide, {.count = {32, 32, 32}}, noise));
  }

  void patience_ends_and_a_later_call_works() {
    const auto source =
        Client({.connection_file = file(), .call_patience = 50ms, .stream_patience = 50ms}).open("cube.idx");
    proxy_.reset();
    QFile::remove(file().c_str());
    IDX_VERIFY_ERROR(unavailable, "cannot", source->describe());
    IDX_VERIFY_ERROR(unavailable, "cannot", source->open_view_stream()->next());
    IDX_VERIFY_ERROR(unavailable, "cannot", source->watch({})->next());
    link_to(*server_);
    QTRY_VERIFY_WITH_TIMEOUT(!error_of([&] { source->describe(); }), 60'000);
  }

  void a_server_of_another_root_does_not_take_over() {
    const auto source = Client({.connection_file = file(), .call_patience = 50ms}).open("cube.idx");
    const QTemporaryDir elsewhere;
    bench::write_cube(elsewhere.filePath("cube.idx").toStdString(), 8);
    const ServerProcess other(elsewhere.path().toStdString(), 1);
    link_to(other);
    const auto is_refused = [&] {
      const std::optional<Error> error = error_of([&] { source->describe(); });
      return error && std::string(error->what()).find("connect anew") != std::string::npos;
    };
    QTRY_VERIFY_WITH_TIMEOUT(is_refused(), 60'000);
  }

  void a_first_failure_is_thrown_at_once_and_is_not_final() {
    QFile::remove(file().c_str());
    Client client({.connection_file = file(), .call_patience = 1h});
    IDX_VERIFY_ERROR(not_found, "connection file", client.list());
    QCOMPARE(client.status().state, ConnectionState::failed);
    link_to(*server_);
    QVERIFY(!client.list().empty());
  }

  void a_silent_server_is_noticed_and_closing_wakes_all() {
    const ServerProcess lone(root_.path().toStdString(), 1);
    Client client({.connection_file = lone.connection_file(), .call_patience = std::chrono::milliseconds::max()});
    const auto source = client.open("cube.idx");
    const auto stream = source->open_view_stream();
    const auto watch = source->watch(source->describe().steps);
    kill(lone.pid(), SIGSTOP);
    auto call = std::async(std::launch::async, [&] { return source->describe(); });
    auto event = std::async(std::launch::async, [&] { return stream->next(); });
    auto change = std::async(std::launch::async, [&] { return watch->next(); });
    const bool noticed = QTest::qWaitFor([&] { return client.status().state == ConnectionState::lost; }, 60'000);
    stream->close();
    event.wait();
    client.close();
    kill(lone.pid(), SIGCONT);
    QVERIFY(noticed && !event.get() && !change.get());
    IDX_VERIFY_ERROR(cancelled, "closed", call.get());
  }
};

QTEST_GUILESS_MAIN(ClientTest)
#include "client_test.moc"
