#include <QTemporaryDir>
#include <QTest>
#include <algorithm>
#include <atomic>
#include <future>
#include <latch>
#include <thread>

#include "idx/dataset.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"
#include "support/faulty_storage.hpp"
#include "view_model.hpp"

using namespace idx;
using namespace idx::test;

namespace {

double ramp(const Index3& at, int) { return static_cast<double>(at[0] + 200 * (at[1] + 200 * at[2])); }
double falling(const Index3& at, int) { return -ramp(at, 0); }

/// All that a stream gives for one view.
struct Outcome {
  std::optional<ViewPlan> plan;
  std::vector<Brick> bricks;
  std::optional<Error> error;
  std::uint64_t transferred_bytes = 0;
  int events_of_other_views = 0;

  std::vector<Lattice> lattices() const {
    std::vector<Lattice> all(bricks.size());
    std::ranges::transform(bricks, all.begin(), &Brick::samples);
    return all;
  }

  bool bricks_follow(const Formula& formula) const {
    return !bricks.empty() && std::ranges::all_of(bricks, [&](const Brick& brick) {
      return brick.state == BrickState::complete && brick.data == evaluate({.name = "f"}, brick.samples, formula);
    });
  }
};

Outcome drain(ViewStream& stream, std::uint64_t id) {
  Outcome outcome;
  while (std::optional<ViewEvent> event = stream.next()) {
    if (event->view_id != id) {
      ++outcome.events_of_other_views;
      continue;
    }
    outcome.transferred_bytes += event->transferred_bytes;
    if (auto* plan = std::get_if<ViewPlan>(&event->content)) outcome.plan = std::move(*plan);
    if (auto* brick = std::get_if<Brick>(&event->content)) outcome.bricks.push_back(std::move(*brick));
    if (auto* error = std::get_if<Error>(&event->content)) outcome.error = *error;
    if (outcome.error || std::holds_alternative<ViewDone>(event->content)) break;
  }
  return outcome;
}

Outcome show(ViewStream& stream, const View& view, const HeldBricks& held = {}) {
  return drain(stream, stream.update(view, held));
}

std::vector<Lattice> lattices_of(const ViewPlan& plan) {
  std::vector<Lattice> all(plan.bricks.size());
  std::ranges::transform(plan.bricks, all.begin(), &PlannedBrick::samples);
  return all;
}

}  // namespace

class LocalViewStreamTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  std::string path_ = folder_.filePath("data.idx").toStdString();
  WriterSetup setup_{.size = {170, 150, 131}, .fields = {{.name = "f"}}, .options = {.bits_per_block = 12}};

 private slots:
  void init() { write_step(path_, setup_, 0, ramp); }

  void a_view_gives_its_plan_and_then_its_bricks_in_order() {
    for (const int threads : {1, 4}) {
      Dataset dataset(path_, {.threads = threads});
      const auto stream = dataset.open_view_stream();
      for (const std::optional<AxisSlice>& slice : {std::optional<AxisSlice>(), {{0, 77}}, {{2, 130}}}) {
        const View view = view_of(dataset.describe(), slice);
        const Outcome outcome = show(*stream, view);
        QVERIFY(!outcome.error && outcome.plan == dataset.plan(view));
        QCOMPARE(outcome.plan->generation, dataset.describe().step(0).generation);
        QVERIFY(outcome.lattices() == lattices_of(*outcome.plan));
        QVERIFY(outcome.bricks_follow(ramp));
        QCOMPARE(outcome.transferred_bytes, bytes_of(*outcome.plan));
      }
    }
  }

  void datasets_share_one_cache() {
    const std::string other = folder_.filePath("other.idx").toStdString();
    write_step(other, setup_, 0, falling);
    const auto cache = std::make_shared<Cache>(1 << 20);
    Dataset first(path_, {.cache = cache});
    Dataset second(other, {.cache = cache});
    const Lattice samples{{32, 32, 32}, {1, 1, 1}, {20, 20, 20}};
    const Bytes values = first.read_brick("f", 0, 0, samples).data;
    const CacheStatistics cold = cache->statistics();
    QVERIFY(cold.hits == 0 && cold.misses > 0 && cold.fetched_bytes >= values.size());
    QVERIFY(first.read_brick("f", 0, 0, samples).data == values);
    QCOMPARE(cache->statistics().hits, cold.misses);
    QCOMPARE(cache->statistics().fetched_bytes, cold.fetched_bytes);
    QVERIFY(second.read_brick("f", 0, 0, samples).data == evaluate({.name = "f"}, samples, falling));
    second.read_brick("f", 0, 0, lattice_in({{}, {100, 100, 100}}));
    QCOMPARE_LE(cache->statistics().held_bytes, 1U << 20);
  }

  void the_cache_lets_go_of_steps_that_have_gone() {
    const std::string path = folder_.filePath("rotating.idx").toStdString();
    const WriterSetup setup{.size = {16, 16, 16}, .fields = {{"f"}}};
    const auto cache = std::make_shared<Cache>(1 << 20);
    for (const int step : {0, 1, 2}) write_step(path, setup, step, ramp);
    Dataset dataset(path, {.cache = cache});
    for (const int step : {0, 1, 2}) dataset.read_brick("f", step, 0, lattice_in({{}, setup.size}));
    const std::uint64_t of_three = cache->statistics().held_bytes;
    QVERIFY(of_three > 0);
    write_step(path, setup, 1, falling);
    remove_steps(path, 0, 0);
    dataset.describe();
    QCOMPARE(cache->statistics().held_bytes, of_three / 3);
  }

  void an_expression_is_viewed_like_a_field() {
    Dataset dataset(path_);
    View view = view_of(dataset.describe(), AxisSlice{1, 33});
    view.field = "1 - f / 2";
    const Outcome outcome = show(*dataset.open_view_stream(), view);
    QVERIFY(!outcome.error && !outcome.bricks.empty());
    const Formula formula = [](const Index3& at, int) { return 1 - ramp(at, 0) / 2; };
    for (const Brick& brick : outcome.bricks) {
      QVERIFY(brick.data == evaluate({.type = ScalarType::float64}, brick.samples, formula));
    }
    QVERIFY(dataset.describe_step(0, view.field).fields.at(0).estimated);
    const FieldSummary plain = dataset.describe_step(0, "f[0]").fields.at(0);
    QVERIFY(!plain.estimated && plain.value_or_magnitude.range == (Range{0, ramp({169, 149, 130}, 0)}));
  }

  void the_range_pyramid_hides_only_what_is_transparent() {
    Dataset dataset(path_);
    View view = view_of(dataset.describe());
    const std::size_t all_bricks = dataset.plan(view).bricks.size();
    view.visible_values = Range{ramp({0, 0, 100}, 0), ramp({169, 149, 100}, 0)};
    const ViewPlan plan = *show(*dataset.open_view_stream(), view).plan;
    QCOMPARE_LT(plan.bricks.size(), all_bricks * 2 / 3);
    for (const Index3& sample : {Index3{0, 0, 100}, {169, 149, 100}, {64, 96, 100}}) {
      QVERIFY(finest_brick_at(plan, sample)->leaf);
    }
  }

  void held_bricks_are_skipped_until_the_step_is_rewritten() {
    Dataset dataset(path_, {.threads = 2});
    const auto stream = dataset.open_view_stream();
    const View view = view_of(dataset.describe());
    const Outcome whole = show(*stream, view);
    HeldBricks held{whole.plan->generation, whole.lattices()};
    QVERIFY(show(*stream, view, held).bricks.empty());
    held.bricks.erase(held.bricks.begin() + 5);
    QVERIFY(show(*stream, view, held).lattices() == std::vector{whole.bricks[5].samples});

    write_step(path_, setup_, 0, falling);
    const Outcome fresh = show(*stream, view, held);
    QVERIFY(fresh.lattices() == whole.lattices() && fresh.bricks_follow(falling));
  }

  void a_view_never_mixes_two_generations() {
    Dataset dataset(path_, {.threads = 2, .cache_bytes = 0});
    const auto stream = dataset.open_view_stream();
    const View view = view_of(dataset.describe());
    const std::uint64_t id = stream->update(view, {});
    const ViewPlan plan = std::get<ViewPlan>(stream->next()->content);
    write_step(path_, setup_, 0, falling);
    const Outcome rest = drain(*stream, id);
    QVERIFY(rest.bricks.empty() || rest.bricks_follow(ramp));
    QVERIFY(rest.error ? rest.error->code() == ErrorCode::stale : rest.lattices() == lattices_of(plan));
    QVERIFY(show(*stream, view).bricks_follow(falling));
  }

  void a_view_is_replaced_while_it_waits_for_the_disk() {
    const auto storage = std::make_shared<FaultyStorage>();
    Dataset dataset(path_, {.threads = 2, .storage = storage});
    const View volume = view_of(dataset.describe());
    std::latch stuck(1);
    std::latch released(1);
    std::atomic_flag caught;
    storage->set_hook([&](const Operation& operation) {
      if (operation.kind != Operation::Kind::read || caught.test_and_set()) return;
      stuck.count_down();
      released.wait();
    });
    const auto stream = dataset.open_view_stream();
    const std::uint64_t old_id = stream->update(volume, {});
    stuck.wait();
    const std::uint64_t new_id = stream->update(view_of(Dataset(path_).describe(), AxisSlice{1, 3}), {});
    released.count_down();
    const Outcome outcome = drain(*stream, new_id);
    QCOMPARE_GT(new_id, old_id);
    QCOMPARE(outcome.events_of_other_views, 0);
    QVERIFY(outcome.lattices() == lattices_of(*outcome.plan) && outcome.bricks_follow(ramp));
  }

  void a_storm_of_views_ends_with_the_last() {
    Dataset dataset(path_, {.threads = 3});
    const Description description = dataset.describe();
    const auto stream = dataset.open_view_stream();
    constexpr int views = 300;
    auto outcome = std::async(std::launch::async, [&] { return drain(*stream, views); });
    for (int i = 1; i <= views; ++i) {
      stream->update(view_of(description, AxisSlice{2, i % 131}), {});
      std::this_thread::yield();
    }
    const Outcome last = outcome.get();
    QVERIFY(last.lattices() == lattices_of(*last.plan) && last.bricks_follow(ramp));
    QCOMPARE(last.bricks.back().samples.first[2], views % 131);
  }

  void workers_stay_near_a_client_that_does_not_read() {
    const auto storage = std::make_shared<FaultyStorage>();
    const auto bytes_read = [&] { return storage->count(Operation::Kind::read).bytes; };
    Dataset dataset(path_, {.storage = storage});
    const View view = view_of(dataset.describe());
    const auto stream = dataset.open_view_stream();
    const std::uint64_t id = stream->update(view, {});
    // The time that it takes to stream the view twice elsewhere would be enough to run to the end.
    for (int i = 0; i < 2; ++i) show(*Dataset(path_).open_view_stream(), view);
    const std::uint64_t ahead = bytes_read();
    QVERIFY(drain(*stream, id).bricks_follow(ramp));
    QCOMPARE_LT(ahead, bytes_read() / 4);
  }

  void an_error_ends_one_view_only() {
    Dataset dataset(path_, {.threads = 2});
    const auto stream = dataset.open_view_stream();
    const View good = view_of(dataset.describe());
    View bad = good;
    bad.field = "g";
    QCOMPARE(mismatch(show(*stream, bad).error, ErrorCode::not_found, "no field"), "");
    bad = good;
    bad.width = 0;
    QCOMPARE(mismatch(show(*stream, bad).error, ErrorCode::invalid_argument, "viewport"), "");
    QVERIFY(show(*stream, good).bricks_follow(ramp));
  }

  void a_view_of_nothing_is_done_at_once() {
    Dataset dataset(path_);
    View view = view_of(dataset.describe());
    view.camera = {.position = {0, 0, -10}, .focal_point = {0, 0, -20}};
    const Outcome outcome = show(*dataset.open_view_stream(), view);
    QVERIFY(!outcome.error && outcome.plan->bricks.empty() && outcome.bricks.empty());
  }

  void close_wakes_a_waiting_client() {
    Dataset dataset(path_);
    const auto stream = dataset.open_view_stream();
    auto event = std::async(std::launch::async, [&] { return stream->next(); });
    QVERIFY(event.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
    stream->close();
    QVERIFY(!event.get());
    stream->update(view_of(dataset.describe()), {});
    QVERIFY(!stream->next());
  }
};

QTEST_APPLESS_MAIN(LocalViewStreamTest)
#include "local_view_stream_test.moc"
