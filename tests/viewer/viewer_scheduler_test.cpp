// The scheduler, its caches and playback, with no threads: the test is the clock and the source.

#include <QTemporaryDir>
#include <QTest>
#include <filesystem>
#include <fstream>
#include <random>

#include "model/bricks/disk_cache.hpp"
#include "model/director.hpp"
#include "scripted_stream.hpp"
#include "support/checks.hpp"

using namespace idx;
using namespace idx::viewer;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t mib = 1 << 20;

Description grid(const Index3& size) {
  Description description{.box = {{}, size}, .bits = Template::covering(size), .fields = {{"f"}}};
  for (int step = 0; step < 10; ++step) description.steps.push_back({.number = step, .generation = 100U + step});
  return description;
}

/// A scheduler with four streams.
struct Rig {
  explicit Rig(std::uint64_t bytes, const Index3& size = {1024, 1024, 1024})
      : budget(bytes), description(std::make_shared<const Description>(grid(size))) {
    for (int i = 0; i < 4; ++i) scheduler.add_stream(streams.emplace_back(*description));
  }

  /// A whole z slice, with a sample for each of `pixels` squared.
  Want slice(std::int64_t step, int pixels, std::uint64_t bytes = 8 * mib) const {
    const AxisSlice plane{2, 0};
    const View view{"f", step, default_camera(*description, plane, 1), pixels, pixels, plane};
    return {view, description->step(step).generation, sizeof(float), bytes};
  }

  /// Takes one event, if it is the stream's turn.
  bool read(std::size_t number) {
    if (!scheduler.may_read(streams[number])) return false;
    std::optional<ViewEvent> event = streams[number].next();
    if (!event) return false;
    transferred += event->transferred_bytes;
    const auto keepsake = scheduler.receive(streams[number], std::move(*event));
    if (keepsake && disk) disk->store(keepsake->first, *keepsake->second);
    most_bytes = std::max(most_bytes, scheduler.bytes());
    return true;
  }

  bool read_any() {
    if (const std::optional<BrickKey> key = scheduler.next_load()) {
      scheduler.loaded(*key, disk->load(*key));
      return true;
    }
    // The last first, so that any order is the scheduler's own.
    return read(3) || read(2) || read(1) || read(0);
  }

  /// Gives the bytes that it took from the streams.
  std::uint64_t fetch(const Scheduler::Ranks& ranks) {
    const std::uint64_t before = transferred;
    scheduler.want(ranks);
    while (read_any()) {
    }
    return transferred - before;
  }

  void use_disk(const QTemporaryDir& folder, std::uint64_t bytes, const std::string& dataset = "run") {
    scheduler.use_disk(disk.emplace(folder.path().toStdString(), bytes, dataset));
  }

  const Supply& supply(const Want& want) const { return *scheduler.supply(want); }
  std::int64_t arrived(const Want& want) const {
    return std::ranges::count_if(supply(want).bricks, [](const auto& brick) { return brick != nullptr; });
  }
  std::size_t views() const { return streams[0].views.size() + streams[1].views.size() + streams[2].views.size(); }

  std::uint64_t budget;
  std::shared_ptr<const Description> description;
  Clock::time_point now{};
  std::optional<DiskCache> disk;
  std::deque<test::ScriptedStream> streams;
  Scheduler scheduler{budget, [this] { return now; }};
  std::uint64_t transferred = 0;
  std::uint64_t most_bytes = 0;
};

std::uint64_t bytes_in(const QTemporaryDir& folder) {
  std::uint64_t bytes = 0;
  for (const auto& entry : fs::directory_iterator(folder.path().toStdString())) bytes += entry.file_size();
  return bytes;
}

/// A director over a link of a given speed. Joins take no time, and make no textures.
struct Theatre : Rig {
  struct Frame {
    Clock::time_point time;
    std::int64_t step;
    std::shared_ptr<const Picture> picture;
  };

  Theatre() : Rig(256 * mib) { director.set_description(description); }

  void show(std::int64_t step, bool playing, bool follow = false) {
    State state = first_state(*description, {"run.idx"});
    state.step = step;
    state.follow = follow;
    state.frames_per_second = 5;
    ++serial;
    director.show({{state, {{Pane::z, {1100, 1100}}}, playing}, serial, serial});
  }

  std::vector<Frame> run(Clock::duration time, double bytes_per_second, bool frames_taken = true) {
    std::vector<Frame> frames;
    for (const Clock::time_point end = now + time; now < end; now += 5ms) {
      const Report report = director.advance(frames_taken);
      if (report.error) throw Error(*report.error);
      if (!report.pictures.empty()) frames.push_back({now, report.step.value_or(-1), report.pictures.at(Pane::z)});
      while (const auto errand = surveys.take_errand()) surveys.finish(*errand, StepValues{errand->generation, {0, 9}});
      allowed = std::min(allowed, transferred) + static_cast<std::uint64_t>(0.005 * bytes_per_second);
      while (transferred < allowed && read_any()) {
      }
      while (auto join = director.take_join()) director.joined(std::move(*join), std::nullopt);
    }
    return frames;
  }

  Surveys surveys;
  Director director{scheduler, surveys, {budget, 64 * mib}, [this] { return now; }};
  std::uint64_t serial = 0;
  std::uint64_t allowed = 0;
};

}  // namespace

class ViewerSchedulerTest : public QObject {
  Q_OBJECT

 private slots:
  void what_is_visible_comes_before_what_is_fetched_ahead() {
    Rig rig(64 * mib);
    const Want visible = rig.slice(0, 1024);
    const Want ahead = rig.slice(1, 1024);
    rig.scheduler.want({{visible}, {ahead}});
    while (!rig.supply(visible).complete()) {
      QCOMPARE(rig.arrived(ahead), 0);
      QVERIFY(rig.read_any());
    }
    rig.fetch({{visible}, {ahead}});
    QVERIFY(rig.supply(ahead).complete());
  }

  void panes_refine_together() {
    Rig rig(64 * mib);
    const Want left = rig.slice(0, 1024);
    const Want right = rig.slice(1, 1024);
    rig.scheduler.want({{left, right}});
    while (rig.read_any()) QVERIFY(std::abs(rig.arrived(left) - rig.arrived(right)) <= 8);
    QCOMPARE(rig.arrived(left), 1 + 4 + 16 + 64);
    QVERIFY(rig.supply(left).complete() && rig.supply(right).complete());
  }

  void a_silent_stream_holds_the_others_up_only_for_a_while() {
    Rig rig(64 * mib);
    rig.scheduler.want({{rig.slice(0, 512)}, {rig.slice(1, 512)}});
    QVERIFY(rig.read(1));  // Its plan.
    rig.now += 400ms;
    QVERIFY(!rig.read(1));
    rig.now += 200ms;
    QVERIFY(rig.read(1));
  }

  void nothing_is_asked_for_before_its_bytes_are_reserved() {
    Rig rig(12 * mib);
    rig.scheduler.want({{rig.slice(0, 256)}, {rig.slice(1, 1024)}, {rig.slice(2, 1024)}});
    QCOMPARE(rig.views(), 1U);
    QVERIFY(rig.read(0));  // Its plan is small, and frees most of what was reserved.
    QCOMPARE(rig.views(), 2U);
    while (rig.read_any()) QCOMPARE(rig.views(), 2U);
  }

  void a_late_reply_is_dropped() {
    Rig rig(64 * mib);
    rig.scheduler.want({{rig.slice(3, 512)}});
    QVERIFY(rig.read(0));
    const Want later = rig.slice(4, 512);
    rig.fetch({{later}});
    QCOMPARE(rig.streams[0].views.size(), 2U);
    QVERIFY(rig.supply(later).complete());
    for (const auto& brick : rig.supply(later).bricks) QCOMPARE(brick->data.front(), std::byte{4});
  }

  void recent_bricks_stay_while_there_is_room_and_roots_longest() {
    Rig rig(8 * mib);
    const std::uint64_t whole = rig.fetch({{rig.slice(0, 512)}});
    rig.fetch({{rig.slice(1, 512)}});
    QCOMPARE(rig.fetch({{rig.slice(0, 512)}}), 0U);
    for (int step = 1; step < 10; ++step) rig.fetch({{rig.slice(step, 512)}});
    QCOMPARE(rig.fetch({{rig.slice(0, 512)}}), whole - 128 * 128 * sizeof(float));
  }

  void generations_and_tolerances_are_kept_apart() {
    Rig rig(64 * mib);
    Want lossy = rig.slice(0, 512);
    lossy.view.tolerance = 0.25;
    const std::uint64_t whole = rig.fetch({{lossy}});
    QCOMPARE(rig.fetch({{rig.slice(0, 512)}}), whole);
    lossy.view.tolerance = 0.5;
    QCOMPARE(rig.fetch({{lossy}}), 0U);
    for (const auto& brick : rig.supply(lossy).bricks) QCOMPARE(brick->error, 0);

    Want rewritten = rig.slice(0, 512);
    ++rewritten.generation;
    rig.fetch({{rewritten}});
    QCOMPARE(rig.supply(rewritten).error.value().code(), ErrorCode::stale);
  }

  void the_budget_always_holds() {
    Rig rig(6 * mib, {700, 20000, 25000});
    std::mt19937 dice(7);
    const auto roll = [&](int sides) { return static_cast<int>(dice() % sides); };
    for (int round = 0; round < 60; ++round) {
      std::vector<Want> wants;
      std::vector<Want*> shared;
      wants.reserve(3);
      for (int pane = roll(3); pane < 3; ++pane) {
        Want& want = *shared.emplace_back(&wants.emplace_back(rig.slice(roll(3), 200 + roll(900))));
        want.view.slice = pane == 2 ? std::nullopt : std::optional(AxisSlice{pane, roll(700)});
        want.view.camera = default_camera(*rig.description, want.view.slice, 1, 1 << roll(10));
      }
      share_out(shared, rig.budget);
      rig.scheduler.want({wants, {rig.slice(9, 512, 2 * mib)}});
      for (int events = roll(2) == 0 ? roll(20) : 10000; events > 0 && rig.read_any();) --events;
      if (round % 4 != 0) continue;
      rig.fetch({wants});
      for (const Want& want : wants) QVERIFY(rig.supply(want).complete());
    }
    QVERIFY(rig.most_bytes <= rig.budget && rig.most_bytes > rig.budget * 3 / 4);
  }

  void bricks_that_a_join_still_holds_count() {
    Rig rig(8 * mib);
    rig.fetch({{rig.slice(0, 1024)}});
    Supply joining = rig.supply(rig.slice(0, 1024));
    QCOMPARE(rig.fetch({{rig.slice(1, 1024)}}), 0U);
    joining = {};
    QVERIFY(rig.fetch({{rig.slice(1, 1024)}}) > 5 * mib);
    QVERIFY(rig.most_bytes <= rig.budget);
  }

  void a_root_that_cannot_fit_names_the_budget() {
    Rig rig(mib);
    const Want want = rig.slice(0, 512, 1000);
    rig.fetch({{want}});
    QVERIFY(test::mismatch(rig.supply(want).error, ErrorCode::unsupported, "RAM budget").empty());
  }

  void without_a_server_cached_views_are_complete_and_others_coarse() {
    Rig rig(64 * mib);
    rig.fetch({{rig.slice(0, 512)}});
    rig.scheduler.work_alone(rig.description);
    const std::vector wants{rig.slice(0, 256), rig.slice(0, 1024), rig.slice(1, 256)};
    rig.scheduler.want({wants});
    QVERIFY(rig.supply(wants[0]).complete());
    QVERIFY(rig.supply(wants[1]).drawable() && !rig.supply(wants[1]).complete());
    QVERIFY(!rig.supply(wants[2]).drawable());
    rig.scheduler.work_alone(nullptr);
    rig.fetch({wants});
    for (const Want& want : wants) QVERIFY(rig.supply(want).complete());
  }

  void the_disk_serves_the_next_run_of_the_same_dataset_only() {
    const QTemporaryDir folder;
    const auto fetch = [&](const std::string& dataset) {
      Rig rig(64 * mib);
      rig.use_disk(folder, 64 * mib, dataset);
      const std::uint64_t bytes = rig.fetch({{rig.slice(5, 512)}});
      const auto is_right = [](const auto& brick) {
        return std::ranges::count(brick->data, std::byte{5}) == std::ssize(brick->data);
      };
      const Supply& supply = rig.supply(rig.slice(5, 512));
      return supply.complete() && std::ranges::all_of(supply.bricks, is_right) ? bytes : UINT64_MAX;
    };
    const std::uint64_t whole = fetch("run");
    QCOMPARE(fetch("run"), 0U);
    int damaged = 0;
    for (const auto& entry : fs::directory_iterator(folder.path().toStdString())) {
      if (entry.path().extension() != ".brick" || ++damaged > 3) continue;
      if (damaged == 1) fs::resize_file(entry, 20);
      if (damaged > 1) std::fstream(entry.path()).seekp(damaged == 2 ? 31 : 5000) << "xx";
    }
    const std::uint64_t again = fetch("run");
    QVERIFY(again >= 3 * 128 * 128 * sizeof(float) && again <= 3 * 129 * 129 * sizeof(float));
    QCOMPARE(fetch("another"), whole);
  }

  void the_disk_keeps_its_budget_and_leaves_other_files_alone() {
    const QTemporaryDir folder;
    const std::string other = folder.filePath("the notes of someone who keeps them in this folder.brick").toStdString();
    std::ofstream(other) << "x";
    {
      Rig rig(64 * mib);
      rig.use_disk(folder, 3 * mib);
      for (int step = 0; step < 5; ++step) {
        rig.fetch({{rig.slice(step, 512)}});
        QVERIFY(bytes_in(folder) <= 3 * mib);
      }
      QVERIFY(bytes_in(folder) > 2 * mib);
      IDX_VERIFY_ERROR(busy, "another viewer", DiskCache(folder.path().toStdString(), mib, "run"));
    }
    const DiskCache emptied(folder.path().toStdString(), 0, "run");
    QCOMPARE(bytes_in(folder), 1U);
    QVERIFY(fs::exists(other));
  }

  void playback_on_a_fast_link_shows_each_step_in_full_and_on_time() {
    Theatre theatre;
    theatre.show(7, true);
    const auto frames = theatre.run(1050ms, 1e9);
    QCOMPARE(frames.size(), 5U);
    for (int i = 0; i < 5; ++i) {
      QCOMPARE(frames[i].step, (8 + i) % 10);
      QVERIFY(frames[i].time.time_since_epoch() == (i + 1) * 200ms);
      QVERIFY(frames[i].picture->status.final && frames[i].picture->request.state.step == frames[i].step);
    }
    QVERIFY(theatre.run(1s, 1e9, false).empty());
  }

  void playback_on_a_slow_link_keeps_the_rate_and_sharpens_on_pause() {
    Theatre theatre;
    theatre.show(0, true);
    // A full frame has 5.6 MB, and 0.5 MB pass while one shows.
    const auto frames = theatre.run(2050ms, 2.5e6);
    QCOMPARE(frames.size(), 10U);
    for (int i = 0; i < 10; ++i) QVERIFY(frames[i].step == (i + 1) % 10 && !frames[i].picture->status.final);
    QVERIFY(std::ranges::any_of(theatre.streams[0].views, [](const View& view) { return view.pixel_error >= 4; }));

    theatre.show(0, false);
    const auto stills = theatre.run(4s, 2.5e6);
    QVERIFY(stills.size() > 2 && stills.back().picture->status.final);
    theatre.show(0, true);
    theatre.run(2s, 2.5e6);
    QVERIFY(theatre.run(8s, 1e9).back().picture->status.final);
  }

  void following_shows_pictures_of_a_run_that_commits_faster_than_they_come() {
    Theatre theatre;
    theatre.show(0, false, true);
    std::size_t pictures = 0;
    // A root takes 130 ms, and a step comes every 50.
    for (std::size_t steps = 1; steps <= 10; ++steps) {
      Description so_far = *theatre.description;
      so_far.steps.resize(steps);
      theatre.director.set_description(std::make_shared<const Description>(so_far));
      pictures += theatre.run(50ms, 5e5).size();
    }
    QVERIFY(pictures >= 2);
    const auto last = theatre.run(1s, 1e9).back().picture;
    QVERIFY(last->status.final && last->request.state.step == 9);
  }

  void following_reports_an_error_that_lasts_through_many_commits() {
    Theatre theatre;
    theatre.show(0, false, true);
    theatre.run(1s, 1e9);
    Description restarted = *theatre.description;
    restarted.fields = {{"other"}};
    const auto commit_for = [&](Clock::duration time) {
      for (; time > 0s; time -= 100ms) {
        ++restarted.steps.back().generation;
        theatre.director.set_description(std::make_shared<const Description>(restarted));
        theatre.run(100ms, 1e9);
      }
    };
    commit_for(500ms);
    IDX_VERIFY_ERROR(not_found, "'f'", commit_for(1s));
  }

  void the_bricks_of_steps_that_have_gone_leave_memory() {
    Theatre theatre;
    for (const int step : {0, 1, 2}) {
      theatre.show(step, false);
      theatre.run(1s, 1e9);
    }
    const std::uint64_t of_three = theatre.scheduler.bytes();
    QVERIFY(of_three > 0);
    Description later = *theatre.description;
    ++later.steps[1].generation;
    later.steps.erase(later.steps.begin());
    theatre.director.set_description(std::make_shared<const Description>(later));
    QCOMPARE(theatre.scheduler.bytes(), of_three / 3);
  }

  void holes_are_read_again_on_the_next_visit_only_in_another_writers_step() {
    for (const int format_version : {0, 1}) {
      Theatre theatre;
      Description description = *theatre.description;
      description.format_version = format_version;
      theatre.director.set_description(std::make_shared<const Description>(description));
      const auto visit = [&](std::int64_t step, BrickState state) {
        for (test::ScriptedStream& stream : theatre.streams) stream.state = state;
        const std::uint64_t before = theatre.transferred;
        theatre.show(step, false);
        theatre.run(1s, 1e9);
        return theatre.transferred - before;
      };
      const std::uint64_t whole = visit(0, BrickState::never_written);
      visit(1, BrickState::complete);
      QCOMPARE(visit(0, BrickState::complete), format_version == 0 ? whole : 0);
      QCOMPARE(visit(1, BrickState::complete), 0U);
    }
  }

  void a_failed_try_at_a_finer_level_makes_the_next_rarer() {
    Clock::time_point now{};
    Pace pace(10, now);
    int late_frames = 0;
    for (int frame = 0; frame < 300; ++frame) {
      const bool late = pace.coarseness() < 4;
      late_frames += late ? 1 : 0;
      pace.shown(pace.coarseness(), late ? Pace::Arrival::late : Pace::Arrival::early, now += 100ms);
    }
    QCOMPARE(pace.coarseness(), 4);
    QVERIFY(late_frames > 2 && late_frames <= 6);
  }
};

QTEST_GUILESS_MAIN(ViewerSchedulerTest)
#include "viewer_scheduler_test.moc"
