// Sessions on real files and a real server.

#include <QProcess>
#include <QTemporaryDir>
#include <QTest>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <set>

#include "gated_source.hpp"
#include "model/answers/questions.hpp"
#include "server/server_process.hpp"
#include "session_driver.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"

using namespace idx;
using namespace idx::viewer;
using namespace std::chrono_literals;
using test::SessionDriver;
namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t mib = 1 << 20;
constexpr Index3 noise_size{301, 270, 7};

void write_constant(const std::string& path, std::int64_t step, double middle, double top = 10) {
  // The corners fix the range, so that a texel in the middle tells which writing it came from.
  test::write_step(path, {.size = {300, 300, 2}, .fields = {{"f"}}}, step, [&](const Index3& at, int) {
    return at == Index3{} ? 0 : (at == Index3{299, 299, 0} ? top : middle);
  });
}

/// Whole numbers whose range is that of texels, so that a texel is the value itself.
double noise(const Index3& at, int /*component*/) {
  if (at[1] == 0 && at[2] == 0 && at[0] < 2) return static_cast<double>(at[0] * texel::full);
  return static_cast<double>((at[0] * 7919 + at[1] * at[1] * 104729 + (at[2] + 1) * at[0] * at[1] * 31) % texel::full);
}

/// In tenths of the range. Absent unless the whole slice has one value.
std::optional<int> value_in(const Picture& picture) {
  const std::vector<Texel>& texels = picture.sheet.value().channels.at(0);
  std::set<Texel> values(texels.begin(), texels.end());
  values.erase(texel::nothing);
  return values.size() == 1 ? std::optional(*values.begin() / (texel::full / 10)) : std::nullopt;
}

std::vector<Texel> read_by_command(const std::string& dataset, const Box& box, const QString& out) {
  QProcess::execute("idx", {"read", QString::fromStdString(dataset), "--field", "f", "--box",
                            QString::fromStdString(to_string(box)), "--out", out});
  QFile file(out);
  const QByteArray bytes = file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
  std::vector<Texel> values(bytes.size() / sizeof(Texel));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

/// For each sample of the plane, the texel over it. One that shows two values, or none, gets `nothing`.
std::vector<Texel> samples_in(const Picture& picture, const Box& plane) {
  const Sheet& sheet = picture.sheet.value();
  const Index3 size = plane.size();
  std::vector<std::optional<Texel>> seen(plane.volume());
  for (std::int64_t at = 0; at < sheet.grid.size(); ++at) {
    const auto [j, i] = std::div(at, sheet.grid.count[0]);
    const auto sample =
        sample_at(*picture.description, sheet.grid.position(static_cast<double>(i), static_cast<double>(j)));
    if (!sample) continue;
    const auto [x, y, z] = *sample;
    std::optional<Texel>& value = seen.at(((z - plane.lo[2]) * size[1] + y - plane.lo[1]) * size[0] + x - plane.lo[0]);
    value = value && value != sheet.channels[0][at] ? texel::nothing : sheet.channels[0][at];
  }
  std::vector<Texel> values(seen.size());
  std::ranges::transform(seen, values.begin(), [](const auto& value) { return value.value_or(texel::nothing); });
  return values;
}

}  // namespace

class ViewerSessionTest : public QObject {
  Q_OBJECT

  std::unique_ptr<QTemporaryDir> folder_;
  std::string root_;
  std::string path_;
  Workers workers_;
  std::shared_ptr<test::Gate> gate_;

  SessionDriver open_local() { return {workers_, gate_->opener(), {path_}}; }

  /// Names the server in the connection file that the session has.
  SourceAddress announce(const test::ServerProcess& server, const std::string& dataset = "data.idx") const {
    fs::copy(server.connection_file(), root_ + "/next");
    fs::rename(root_ + "/next", root_ + "/server.json");
    return {dataset, root_ + "/server.json"};
  }

 private slots:
  void init() {
    folder_ = std::make_unique<QTemporaryDir>();
    root_ = folder_->path().toStdString();
    path_ = root_ + "/data.idx";
    write_constant(path_, 0, 2);
    write_constant(path_, 1, 7);
    gate_ = std::make_shared<test::Gate>();
  }

  void cleanup() {
    gate_->block_steps(false);
    QVERIFY(workers_.finish(60s));
  }

  void a_final_slice_equals_idx_read_locally_and_from_a_server() {
    const std::string dataset = root_ + "/noise.idx";
    test::write_step(dataset, {.size = noise_size, .fields = {{"f", ScalarType::uint16}}}, 0, noise);
    const test::ServerProcess server(root_, 3);
    for (const SourceAddress& address : {SourceAddress{dataset}, announce(server, "noise.idx")}) {
      SessionDriver viewer(workers_, open_source, address);
      viewer.screen.state.interpolation = Interpolation::nearest;
      viewer.screen.state.slices = {133, 255, 3};
      for (int axis = 0; axis < 3; ++axis) {
        viewer.screen.viewports = {{static_cast<Pane>(axis), {700, 650}}};
        Box plane{{}, noise_size};
        plane.hi[axis] = (plane.lo[axis] = viewer.screen.state.slices[axis]) + 1;
        const Picture& picture = viewer.final_picture();
        QVERIFY(picture.status.final && !picture.status.held_by_budget);
        QVERIFY(samples_in(picture, plane) == read_by_command(dataset, plane, folder_->filePath("plane.raw")));
      }
    }
  }

  void the_first_brick_gives_a_picture_with_the_true_range() {
    SessionDriver viewer = open_local();
    gate_->allow_bricks(1);
    viewer.session.show(viewer.screen);
    viewer.wait_until([&] { return !viewer.pictures.empty(); });
    const Picture coarse = viewer.picture();
    QVERIFY(viewer.activity.loading && !coarse.status.final && coarse.status.stride > 1);
    QVERIFY((coarse.inputs.at(0).scale.range() == Range{0, 10}));
    gate_->allow_bricks(test::Gate::all);
    viewer.wait_until([&] { return !viewer.activity.loading; });
    QVERIFY(viewer.picture().status.final && viewer.picture().status.stride == 1);
  }

  void moving_one_pane_leaves_the_others_pictures_alone() {
    SessionDriver viewer = open_local();
    viewer.screen.state.layout = Layout::linked;
    for (const Pane pane : viewer.screen.state.panes()) viewer.screen.viewports[pane] = {200, 200};
    viewer.final_picture();
    const Pictures before = viewer.pictures;
    viewer.screen.state.slices[0] = 7;
    QCOMPARE(viewer.final_picture().request.state.slices[0], 7);
    for (const auto& [pane, picture] : viewer.pictures) QCOMPARE(picture == before.at(pane), pane != Pane::x);
  }

  void a_picture_that_stays_the_same_is_sent_again() {
    SessionDriver viewer = open_local();
    viewer.final_picture();
    const Pictures before = std::exchange(viewer.pictures, {});
    viewer.final_picture();
    QVERIFY(viewer.pictures == before);
  }

  void the_range_of_all_steps_grows_with_the_run() {
    write_constant(path_, 0, 2, 50);
    SessionDriver viewer = open_local();
    viewer.screen.state.colours().colouring.range = RangeMode::all_steps;
    QVERIFY((viewer.final_picture().inputs.at(0).scale.range() == Range{0, 50}));
    write_constant(path_, 2, -30);
    viewer.wait_until([&] { return viewer.picture().inputs.at(0).scale.range() == Range{-30, 50}; });
    QCOMPARE(viewer.picture().request.state.step, 1);
  }

  void following_shows_new_steps_and_copes_with_restarts() {
    SessionDriver viewer = open_local();
    viewer.screen.state.follow = true;
    QCOMPARE(value_in(viewer.final_picture()), 7);
    const auto wait_for = [&](std::int64_t step, int value) {
      viewer.wait_until([&] {
        return !viewer.activity.loading && viewer.screen.state.step == step && value_in(viewer.picture()) == value;
      });
    };
    write_constant(path_, 2, 3);
    wait_for(2, 3);
    remove_steps(path_, 1, 2);
    wait_for(0, 2);
    write_constant(path_, 1, 5);
    wait_for(1, 5);
    write_constant(path_, 1, 6);
    wait_for(1, 6);
    fs::remove(path_);
    fs::remove_all(root_ + "/data");
    write_constant(path_, 0, 9);
    wait_for(0, 9);
  }

  void playback_goes_round_and_stops_where_it_is() {
    write_constant(path_, 5, 4);
    SessionDriver viewer = open_local();
    viewer.screen.state.frames_per_second = 100;
    viewer.screen.playing = true;
    viewer.session.show(viewer.screen);
    viewer.wait_until([&] { return viewer.steps.size() == 5; });
    viewer.screen.playing = false;
    QVERIFY(viewer.final_picture().status.final);
    QVERIFY((viewer.steps == std::vector<std::int64_t>{0, 1, 5, 0, 1}));
    QCOMPARE(value_in(viewer.picture()), 7);
  }

  void idle_local_streams_end_and_others_take_their_place() {
    SessionDriver viewer = open_local();
    QCOMPARE(value_in(viewer.final_picture()), 7);
    viewer.wait_until([&] { return gate_->log().streams == 0; });
    viewer.screen.state.step = 0;
    QCOMPARE(value_in(viewer.final_picture()), 2);
  }

  void an_error_ends_only_its_own_screen() {
    SessionDriver viewer = open_local();
    viewer.screen.state.step = 5;
    IDX_VERIFY_ERROR(not_found, "no step 5", viewer.final_picture());
    viewer.screen.state.step = 0;
    QCOMPARE(value_in(viewer.final_picture()), 2);
  }

  void closing_does_not_wait_for_a_source_that_hangs() {
    {
      SessionDriver viewer = open_local();
      gate_->block_steps(true);
      viewer.session.show(viewer.screen);
      QTRY_COMPARE(gate_->log().waiting, 1);
    }
    QVERIFY(!workers_.finish(0s));
  }

  void cached_views_outlive_a_server_and_the_next_one_takes_over() {
    write_constant(path_, 2, 4);
    test::ServerProcess first(root_, 1);
    SessionDriver viewer(workers_, open_source, announce(first));
    QCOMPARE(value_in(viewer.final_picture()), 4);
    viewer.screen.state.step = 0;
    viewer.final_picture();
    first.stop();
    viewer.wait_until([&] { return viewer.activity.connection->state == ConnectionState::lost; });

    viewer.screen.state.step = 2;
    viewer.screen.viewports[Pane::z] = {350, 380};
    QCOMPARE(value_in(viewer.final_picture()), 4);
    viewer.screen.state.step = 1;
    viewer.session.show(viewer.screen);
    const test::ServerProcess second(root_, 1);
    viewer.wait_until([] { return true; });
    QVERIFY(viewer.activity.loading && value_in(viewer.picture()) == 4);
    announce(second);
    viewer.wait_until([&] { return !viewer.activity.loading; });
    QCOMPARE(value_in(viewer.picture()), 7);
    write_constant(path_, 1, 8);
    viewer.wait_until([&] { return value_in(viewer.picture()) == 8; });
  }

  void the_disk_cache_serves_the_next_session_but_no_rewritten_step() {
    const test::ServerProcess server(root_, 1);
    const auto look = [&] {
      workers_.finish(60s);
      SessionDriver viewer(workers_, gate_->opener(), announce(server), {.disk_folder = root_ + "/cache"});
      gate_->clear_log();
      const std::optional<int> value = value_in(viewer.final_picture());
      return std::pair(value.value_or(-1), !gate_->log().bricks.empty());
    };
    QVERIFY(look() == std::pair(7, true));
    QVERIFY(look() == std::pair(7, false));
    write_constant(path_, 1, 3);
    QVERIFY(look() == std::pair(3, true));
  }

  void display_transfer_is_for_the_screen_and_figures_stay_exact() {
    test::write_step(root_ + "/waves.idx", {.size = {400, 400, 1}, .fields = {{"f"}}}, 0, [](const Index3& at, int) {
      return std::sin(0.05 * static_cast<double>(at[0])) * std::cos(0.031 * static_cast<double>(at[1]));
    });
    SessionDriver local(workers_, open_source, {root_ + "/waves.idx"});
    const std::vector<Texel> exact = local.final_picture().sheet->channels[0];
    const test::ServerProcess server(root_, 1);
    SessionDriver viewer(workers_, open_source, announce(server, "waves.idx"));
    viewer.screen.state.transfer = Transfer::display;
    const std::vector<Texel> shown = viewer.final_picture().sheet->channels[0];
    QVERIFY(shown != exact);
    QVERIFY(std::ranges::equal(shown, exact, [](int a, int b) { return std::abs(a - b) <= texel::full / 255; }));
    std::optional<Pictures> figure;
    const Ticket ticket =
        viewer.session.ask_pictures(viewer.screen.state, viewer.screen.viewports, SessionDriver::reply_into(figure));
    viewer.wait_until([&] { return figure.has_value(); });
    QVERIFY(figure->at(Pane::z)->sheet->channels[0] == exact);
  }

  void huge_sparse_datasets_zoom_to_their_samples_in_256_mib_data() {
    QTest::addColumn<Index3>("size");
    QTest::newRow("cube") << Index3{16384, 16384, 16384};
    QTest::newRow("slab") << Index3{700, 20000, 25000};
  }

  void huge_sparse_datasets_zoom_to_their_samples_in_256_mib() {
    QFETCH(Index3, size);
    const Box patch{{320, 9984, 12288}, {384, 10048, 12352}};
    const Index3 middle{351, 10011, 12321};
    const Field field{"f"};
    {
      Writer writer(root_ + "/huge.idx", {.size = size, .fields = {field}});
      Step step = writer.begin_step(0, {.partial = true});
      const auto values = test::evaluate(field, lattice_in(patch), [&](const Index3& at, int) { return at == middle; });
      step.put_bytes("f", patch, field.type, values);
      step.commit();
    }
    SessionDriver viewer(workers_, open_source, {root_ + "/huge.idx"}, {.ram_bytes = 256 * mib});
    State& state = viewer.screen.state;
    state.layout = Layout::linked;
    state.interpolation = Interpolation::nearest;
    for (const Pane pane : state.panes()) viewer.screen.viewports[pane] = {320, 240};
    QVERIFY(viewer.final_picture().status.never_written);
    fly_to(state, *viewer.description, 0, middle);
    const Picture& picture = viewer.final_picture();
    QVERIFY(picture.status.final);
    QCOMPARE(picture.status.other_plane.value_or(-1), -1);
    QVERIFY(!picture.status.held_by_budget);
    QCOMPARE(std::ranges::count(picture.sheet->channels[0], texel::full), 5 * 5);
    QVERIFY(viewer.most_ram_bytes > 0 && viewer.most_ram_bytes <= 128 * mib);
  }

  void answers_have_every_digit() {
    constexpr std::int64_t big = (std::int64_t{1} << 53) + 1;
    {
      Writer writer(root_ + "/exact.idx",
                    {.size = {4, 1, 1}, .fields = {{"n", ScalarType::int64}}, .geometry = {.spacing = {0.5, 1, 1}}});
      for (const std::int64_t number : {0, 1, 2}) {
        Step step = writer.begin_step(number, {.time = 0.25 * static_cast<double>(number)});
        step.put("n", {{}, {4, 1, 1}}, std::vector<std::int64_t>{-1, number == 1 ? big : number, 5, 6});
        step.commit();
      }
    }
    SessionDriver viewer(workers_, open_source, {root_ + "/exact.idx"});
    QCOMPARE(viewer.answer(value_at({"n"}, 1, {1, 0, 0})).text, "9007199254740993");
    const Plot history = viewer.answer(history_at({"2*n"}, {1, 0, 0}));
    QVERIFY((history.x_name == "time" && history.x == std::vector{0.0, 0.25, 0.5} && history.readings[2].value == 4));
    const Plot line = viewer.answer(plot_along({"n"}, 0, {1.5, 0, 0}, {0.5, 0, 0}));
    QVERIFY((line.x == std::vector{0.0, 0.5, 1.0} && line.readings[0].text == "6" && line.readings[2].text == "0"));
    const FindResult found = viewer.answer(find_in_steps({.field = "n"}));
    QVERIFY((found.matches.size() == 3 && found.matches[0] == Match{1, {1, 0, 0}, big}));
    IDX_VERIFY_ERROR(invalid_argument, "outside", viewer.answer(value_at({"n"}, 1, {4, 0, 0})));
  }

  void dropping_a_ticket_ends_the_work_and_the_reply() {
    std::atomic<bool> ended = false;
    SessionDriver viewer = open_local();
    const Question<int> endless = [&](const Inquiry& inquiry) -> int {
      const auto note = qScopeGuard([&] { ended = true; });
      for (;; QThread::msleep(1)) inquiry.progress(0.5);
    };
    double progress = 0;
    Ticket ticket = viewer.session.ask(endless, {.failed = [](const Error& error) { throw Error(error); },
                                                 .progress = [&](double done) { progress = done; }});
    viewer.wait_until([&] { return progress == 0.5; });
    QCOMPARE(viewer.answer(value_at({"f"}, 1, {5, 5, 0})).value, 7);
    ticket = {};
    viewer.wait_until([&] { return ended.load(); });
    QCOMPARE(value_in(viewer.final_picture()), 7);
  }
};

QTEST_GUILESS_MAIN(ViewerSessionTest)
#include "viewer_session_test.moc"
