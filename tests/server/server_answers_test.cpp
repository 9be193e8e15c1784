// A client of a real server gets what the local Dataset gives, on 1, 2 and 5 ranks.
#include <QTest>
#include <filesystem>
#include <fstream>
#include <set>

#include "idx/client.hpp"
#include "server/served_data.hpp"
#include "server/server_process.hpp"
#include "support/checks.hpp"

using namespace idx;
using namespace idx::test;
namespace fs = std::filesystem;

namespace {

struct Streamed {
  ViewPlan plan;
  std::vector<Brick> bricks;
};

Streamed collect(ViewStream& stream, const View& view, const HeldBricks& held = {}) {
  const std::uint64_t id = stream.update(view, held);
  Streamed all;
  while (true) {
    ViewEvent event = stream.next().value();
    if (event.view_id != id) throw std::runtime_error("an event of a replaced view");
    if (std::holds_alternative<ViewDone>(event.content)) return all;
    if (const auto* error = std::get_if<Error>(&event.content)) throw Error(*error);
    if (auto* plan = std::get_if<ViewPlan>(&event.content)) all.plan = std::move(*plan);
    if (auto* brick = std::get_if<Brick>(&event.content)) all.bricks.push_back(std::move(*brick));
  }
}

std::pair<Bytes, ReadReport> read_from(Source& source, const ReadRequest& request) {
  Bytes values(result_bytes(source.describe(), request));
  const ReadReport report = source.read(request, values);
  return {std::move(values), report};
}

/// Three steps on a stretched grid, with NaNs, and a field that only the last step has.
void write_mixed(const std::string& path) {
  WriterSetup setup{.size = {37, 30, 21},
                    .fields = {{"wind", ScalarType::float64, 3, "m/s"}, {"höhe", ScalarType::float32}},
                    .geometry = {.origin = {1, 2, 3}, .spacing = {1, 0.5, 2}, .centring = Centring::cell},
                    .options = {.sync = false}};
  for (int i = 0; i <= 37; ++i) setup.geometry.coordinates[0].push_back(std::pow(1.1, i));
  for (const int step : {0, 5, 9}) {
    if (step == 9) setup.fields.push_back({"count", ScalarType::int64});
    write_step(path, setup, step, [=](const Index3& at, int component) {
      return step == 5 && at[0] == at[1] + at[2] ? NAN : waves(at, component) + step % 9;
    });
  }
}

void spoil_middle_of_largest_file(const fs::path& directory) {
  fs::path largest;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file() && (largest.empty() || entry.file_size() > fs::file_size(largest))) largest = entry;
  }
  std::fstream file(largest, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(fs::file_size(largest) / 2)) << "spoilt";
}

}  // namespace

class AnswersTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  fs::path root_ = fs::canonical(folder_.path().toStdString());
  std::map<int, ServerProcess> servers_;

  ServerProcess& server() {
    QFETCH_GLOBAL(int, ranks);
    return servers_.try_emplace(ranks, root_, ranks).first->second;
  }

  std::shared_ptr<Source> remote(const std::string& name) { return Client(server().connection_file()).open(name); }

 private slots:
  void initTestCase_data() {
    QTest::addColumn<int>("ranks");
    QTest::newRow("1 rank") << 1;
    QTest::newRow("2 ranks") << 2;
    QTest::newRow("5 ranks") << 5;
  }

  void initTestCase() {
    write_large(root_ / "large.idx");
    write_mixed(root_ / "mixed.idx");
    write_step(root_ / "spoilt.idx", {.size = {256, 128, 128}, .fields = {{"f"}}}, 0, waves);
    spoil_middle_of_largest_file(root_ / "spoilt");
  }

  void cleanupTestCase() { servers_.clear(); }

  void descriptions_are_equal() {
    Dataset local(root_ / "mixed.idx");
    const auto source = remote("mixed.idx");
    QVERIFY(source->describe() == local.describe());
    QVERIFY(source->describe_step(5, "") == local.describe_step(5, ""));
    QVERIFY(source->describe_step(9, "wind") == local.describe_step(9, "wind"));
  }

  void reads_are_equal() {
    const std::vector<std::pair<std::string, ReadRequest>> cases{
        {"large.idx", {"f", 0, lattice_in({{}, {200, 150, 140}})}},
        {"large.idx", {"f", 0, lattice_in({{3, 17, 1}, {199, 150, 133}})}},
        {"large.idx", {"f", 0, {{1, 2, 3}, {3, 1, 2}, {66, 140, 60}}}},
        {"large.idx", {"f", 0, {{199, 149, 139}, {1, 1, 1}, {1, 1, 1}}}},
        {"mixed.idx", {"wind", 5, lattice_in({{1, 0, 2}, {37, 29, 21}}, {2, 1, 4})}},
        {"mixed.idx", {"count", 9, lattice_in({{}, {37, 30, 21}})}},
        {"mixed.idx", {"count", 0, lattice_in({{}, {37, 30, 21}}), OnMissing::fill}},
        {"mixed.idx", {"mag(wind) * wind[1]", 9, lattice_in({{}, {37, 30, 21}})}},
        {"large.idx", {"f^2", 0, lattice_in({{}, {200, 150, 100}})}},
        {"spoilt.idx", {"f", 0, lattice_in({{}, {256, 128, 128}}), OnMissing::error, OnDamage::fill}}};
    for (const auto& [name, request] : cases) {
      Dataset local(root_ / name);
      const auto [expected, expected_report] = read_from(local, request);
      const auto [values, report] = read_from(*remote(name), request);
      QVERIFY(values == expected);
      QCOMPARE(report.generation, expected_report.generation);
      QCOMPARE(report.filled_samples, expected_report.filled_samples);
      QCOMPARE(report.damaged_samples, expected_report.damaged_samples);
      QCOMPARE(report.warnings.size(), expected_report.warnings.size());
    }
  }

  void finds_are_equal() {
    const std::vector<FindRequest> requests{
        {"wind", FindKind::max},
        {.field = "wind", .kind = FindKind::min, .component = 2},
        {"count", FindKind::max},
        {"wind[0] - wind[2]", FindKind::min},
        {"höhe", FindKind::nan},
        {"höhe", FindKind::below, -60, 9},
        {.field = "höhe", .kind = FindKind::above, .limit = 20'000},
        {.field = "höhe", .kind = FindKind::below, .threshold = 1e9, .limit = 23'310}};
    Dataset local(root_ / "mixed.idx");
    for (const FindRequest& request : requests) {
      const FindResult expected = local.find(request);
      const FindResult found = remote("mixed.idx")->find(request);
      QVERIFY(!expected.matches.empty());
      QVERIFY(std::ranges::equal(found.matches, expected.matches, [&](const Match& a, const Match& b) {
        return request.kind == FindKind::nan ? a.step == b.step && a.position == b.position : a == b;
      }));
      QCOMPARE(found.truncated, expected.truncated);
      QCOMPARE(found.warnings, expected.warnings);
    }
  }

  void probes_are_equal() {
    Dataset local(root_ / "mixed.idx");
    const std::vector<Index3> line = samples_along(local.describe(), {0, 2, 3}, {40, 17, 45});
    for (const ProbeRequest& request : std::vector<ProbeRequest>{{"wind", {5}, {{3, 2, 1}}},
                                                                 {"count", {}, {{36, 29, 20}}},
                                                                 {"count", {}, line},
                                                                 {"wind[0]^2", {9, 0, 9}, line},
                                                                 {"wind", {0}, std::vector(50'000, line[3])}}) {
      QVERIFY(remote("mixed.idx")->probe(request) == local.probe(request));
    }
  }

  void histograms_are_equal() {
    for (const auto& [name, request] : std::vector<std::pair<std::string, HistogramRequest>>{
             {"large.idx", {.field = "f", .most_samples = 0}},
             {"large.idx", {.field = "abs(f)", .logarithmic = true, .box = Box{{3, 5, 7}, {190, 140, 99}}}},
             {"mixed.idx", {.field = "wind", .step = 5, .component = 1, .bins = 65536, .range = Range{-5, 50}}},
             {"spoilt.idx", {.field = "f", .most_samples = 0}}}) {
      QVERIFY(remote(name)->histogram(request) == Dataset(root_ / name).histogram(request));
    }
  }

  void an_oblique_cropped_view_keeps_its_tolerance() {
    Dataset local(root_ / "large.idx");
    View view = whole_view(local.describe(), "f");
    view.plane = Plane{{100, 70, 70}, {1, 2, 3}};
    view.crop = Box{{10, 10, 10}, {120, 150, 140}};
    view.tolerance = 0.25;
    const auto [plan, bricks] = collect(*remote("large.idx")->open_view_stream(), view);
    QVERIFY(plan == local.plan(view) && bricks.size() == plan.bricks.size());
    const Field field{"f"};
    for (const Brick& brick : bricks) {
      const Bytes exact = evaluate(field, brick.samples, waves);
      double error = 0;
      for (std::size_t at = 0; at < exact.size(); at += 4) {
        error = std::max(error, std::abs(value_of(field, &exact[at]) - value_of(field, &brick.data[at])));
      }
      QVERIFY(error > 0 && error <= brick.error && brick.error <= view.tolerance);
    }
  }

  void errors_are_equal() {
    Dataset local(root_ / "mixed.idx");
    const auto source = remote("mixed.idx");
    Bytes eight(8);
    const Lattice one = lattice_in({{}, {1, 1, 1}});
    const std::vector<std::function<void(Source&)>> mistakes{
        [&](Source& s) { s.read({"größe", 0, one}, eight); },
        [&](Source& s) { s.read({"count", 1, one}, eight); },
        [&](Source& s) { s.read({"count", 0, one}, eight); },
        [&](Source& s) { s.read({"wind", 0, one}, eight); },
        [&](Source& s) { s.read({"count", 9, {{37, 0, 0}, {1, 1, 1}, {1, 1, 1}}}, eight); },
        [&](Source& s) { s.read({"count", 9, {{}, {0, 1, 1}, {1, 1, 1}}}, eight); },
        [&](Source& s) { s.find({.field = "wind", .limit = -1}); },
        [&](Source& s) { s.describe_step(2, ""); },
        [&](Source& s) { s.describe_step(0, "wind +"); },
        [&](Source& s) { s.probe({"wind", {}, std::vector<Index3>(40, {37, 0, 0})}); },
        [&](Source& s) { s.probe({"wind", std::vector<std::int64_t>(2000, 5), std::vector<Index3>(2000)}); },
        [&](Source& s) { s.histogram({.field = "wind", .bins = 0}); },
        [&](Source& s) { collect(*s.open_view_stream(), {.field = "wind", .width = 1 << 20}); },
        [&](Source& s) { collect(*s.open_view_stream(), {.field = "wind", .camera = {.position = {NAN, 0, 0}}}); }};
    for (const auto& mistake : mistakes) {
      const Error expected = error_of([&] { mistake(local); }).value();
      const Error error = error_of([&] { mistake(*source); }).value();
      QCOMPARE(error.what(), expected.what());
      QCOMPARE(error.code(), expected.code());
    }
  }

  void bricks_are_equal_and_follow_their_parents() {
    for (const auto& [name, field] :
         {std::pair{"large.idx", "f"}, {"mixed.idx", "wind"}, {"mixed.idx", "2*wind[1]"}, {"spoilt.idx", "f"}}) {
      Dataset local(root_ / name);
      for (const auto& slice : {std::optional<AxisSlice>(), std::optional(AxisSlice{1, 13})}) {
        const View view = whole_view(local.describe(), field, slice);
        const auto [plan, bricks] = collect(*remote(name)->open_view_stream(), view);
        QVERIFY(plan == local.plan(view));
        std::set<Lattice> seen;
        for (const Brick& brick : bricks) {
          const Brick expected = local.read_brick(field, 0, plan.generation, brick.samples);
          QVERIFY(brick.data == expected.data && brick.state == expected.state);
          QVERIFY(brick.sample_states == expected.sample_states && brick.error == 0);
          const int parent = std::ranges::find(plan.bricks, brick.samples, &PlannedBrick::samples)->parent;
          QVERIFY(parent < 0 || seen.contains(plan.bricks[parent].samples));
          seen.insert(brick.samples);
        }
        QVERIFY(!seen.empty() && seen.size() == plan.bricks.size() && bricks.size() == seen.size());
      }
    }
  }

  void a_damaged_block_fails_only_its_bricks() {
    const auto source = remote("spoilt.idx");
    const Description description = source->describe();
    const auto bricks = collect(*source->open_view_stream(), whole_view(description, "f")).bricks;
    const auto damaged = std::ranges::count(bricks, BrickState::damaged, &Brick::state);
    QVERIFY(damaged > 0 && damaged < std::ssize(bricks));
    for (const Brick& brick : bricks) {
      QCOMPARE(brick.problem.empty(), brick.state == BrickState::complete);
      if (brick.problem.empty()) QVERIFY(brick.data == evaluate(description.fields[0], brick.samples, waves));
    }
    IDX_VERIFY_ERROR(damaged, "spoilt", read_from(*source, {"f", 0, lattice_in(description.box)}));
  }

  void held_bricks_are_left_out() {
    const auto source = remote("large.idx");
    const auto stream = source->open_view_stream();
    const View view = whole_view(source->describe(), "f");
    const Streamed all = collect(*stream, view);
    HeldBricks held{all.plan.generation};
    for (std::size_t i = 0; i < all.bricks.size(); i += 2) held.bricks.push_back(all.bricks[i].samples);
    const Streamed rest = collect(*stream, view, held);
    QVERIFY(rest.plan == all.plan);
    QCOMPARE(rest.bricks.size(), all.bricks.size() - held.bricks.size());
    for (const Brick& brick : rest.bricks) QCOMPARE(std::ranges::count(held.bricks, brick.samples), 0);
    ++held.generation;
    QCOMPARE(collect(*stream, view, held).bricks.size(), all.bricks.size());
  }

  void a_zoomed_view_replaces_the_whole_one_and_is_smaller() {
    const auto source = remote("large.idx");
    const auto stream = source->open_view_stream();
    const View whole = whole_view(source->describe(), "f");
    const std::size_t all = collect(*stream, whole).bricks.size();
    for (int i = 0; i < 20; ++i) {
      stream->update(whole, {});
      for (int event = 0; event < i % 4; ++event) QVERIFY(stream->next());
    }
    const Streamed zoomed = collect(*stream, whole_view(source->describe(), "f", {}, 16));
    QCOMPARE(zoomed.bricks.size(), zoomed.plan.bricks.size());
    QVERIFY(!zoomed.bricks.empty() && zoomed.bricks.size() < all);
  }

  void a_refused_view_leaves_the_stream_usable() {
    const auto source = remote("mixed.idx");
    const auto stream = source->open_view_stream();
    IDX_VERIFY_ERROR(invalid_argument, "at most 8 GiB", collect(*stream, {.field = "wind", .byte_budget = UINT64_MAX}));
    QVERIFY(!collect(*stream, whole_view(source->describe(), "wind")).bricks.empty());
    stream->close();
    QVERIFY(!stream->next());
  }

  void new_datasets_appear_and_replaced_steps_are_never_stale() {
    const std::string name = "live" + std::to_string(server().pid()) + ".idx";
    const WriterSetup setup{.size = {80, 70, 60}, .fields = {{"f"}}, .options = {.sync = false}};
    Client client(server().connection_file());
    IDX_VERIFY_ERROR(not_found, name, client.open(name));
    HeldBricks held;
    for (const double offset : {1, 2, 3}) {
      const Formula formula = [=](const Index3& at, int) { return waves(at, 0) + offset; };
      write_step(root_ / name, setup, 0, formula);
      QCOMPARE(std::ranges::count(client.list(), name), 1);
      const auto source = client.open(name);
      ReadRequest request{"f", 0, lattice_in({{}, setup.size})};
      QVERIFY(read_from(*source, request).first == evaluate(setup.fields[0], request.samples, formula));
      request.generation = held.generation;
      if (offset > 1) IDX_VERIFY_ERROR(stale, "replaced", read_from(*source, request));

      const auto [plan, bricks] = collect(*source->open_view_stream(), whole_view(source->describe(), "f"), held);
      QCOMPARE(bricks.size(), plan.bricks.size());
      held = {plan.generation};
      for (const Brick& brick : bricks) {
        QVERIFY(brick.data == evaluate(setup.fields[0], brick.samples, formula));
        held.bricks.push_back(brick.samples);
      }
    }
  }
};

QTEST_GUILESS_MAIN(AnswersTest)
#include "server_answers_test.moc"
