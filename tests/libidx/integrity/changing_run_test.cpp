// A run that restarts, gains fields and loses steps.

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>

#include "history.hpp"

using namespace idx;
using namespace idx::test;

namespace {

History steps_0_to_7() {
  History history;
  for (int step = 0; step <= 7; ++step) history[step] = {step + 1};
  return history;
}

std::vector<float> read_all(Dataset& dataset, const ReadRequest& request) {
  std::vector<float> values(grid.volume(), -1);
  dataset.read(request, std::as_writable_bytes(std::span(values)));
  return values;
}

/// Each field holds the samples of u in the version that is its index.
void write_fields(Writer& writer, std::int64_t number, const std::vector<std::string>& names, int first, int end) {
  for (int i = first; i < end; ++i) writer.add_field({names[i]});
  Step step = writer.begin_step(number);
  for (int i = first; i < end; ++i) step.put(names[i], grid, samples_of('u', i));
  step.commit();
}

}  // namespace

class ChangingRunTest : public QObject {
  Q_OBJECT

 private slots:
  void a_restart_replaces_or_drops_the_later_steps() {
    for (const bool drop : {false, true}) {
      const Scene scene;
      History expected = steps_0_to_7();
      write_history(scene.path, small_setup(), expected);
      Writer writer(scene.path, small_setup());
      QCOMPARE(writer.steps().size(), 8U);
      if (drop) {
        QCOMPARE(writer.remove_steps(5, 1000), (std::vector<std::int64_t>{5, 6, 7}));
        expected.erase(7);
      }
      for (const int step : {5, 6}) commit(writer, step, expected[step] = {100 + step});
      IDX_COMPARE_HISTORY(scene.path, (expected));
      QVERIFY(writer.steps() == Dataset(scene.path).describe().steps);
      IDX_VERIFY_NO_ERROR(check_tidy(scene.path));
    }
  }

  void steps_are_removed() {
    const Scene scene;
    write_history(scene.path, small_setup(), steps_0_to_7());
    Dataset reader(scene.path);
    std::filesystem::remove_all(scene.step_directory(4));
    std::filesystem::remove(scene.step_directory(7) + "/record.libidx");
    QCOMPARE(remove_steps(scene.path, 1, 100, 3), (std::vector<std::int64_t>{1, 4, 7}));
    QCOMPARE(remove_steps(scene.path, 1, 1), {});
    IDX_VERIFY_ERROR(invalid_argument, "first <= last", remove_steps(scene.path, 3, 2));
    IDX_VERIFY_ERROR(not_found, "absent.idx", remove_steps(scene.root + "/absent.idx", 0, 1));
    IDX_COMPARE_HISTORY(scene.path, {{0, {1}}, {2, {3}}, {3, {4}}, {5, {6}}, {6, {7}}});
    IDX_VERIFY_ERROR(not_found, "step 1", read_version(reader, 1, 'u'));
    IDX_VERIFY_NO_ERROR(check_tidy(scene.path));

    QCOMPARE(remove_steps(scene.path, 0, 100).size(), 5U);
    QVERIFY(reader.describe().steps.empty());
    write_history(scene.path, small_setup(), {{4, {9}}});
    QCOMPARE(read_version(reader, 4, 'v'), 9);
    IDX_VERIFY_NO_ERROR(check_tidy(scene.path));
  }

  void a_step_may_hold_only_some_fields() {
    for (const std::string& settings : format_settings()) {
      const Scene scene;
      const History history{{0, {1, "v"}}, {1, {2, "w"}}, {2, {3, "uvw"}}, {3, {4, "u"}}};
      write_history(scene.path, small_setup(settings), history);
      IDX_COMPARE_HISTORY(scene.path, (history));
      Dataset dataset(scene.path);
      IDX_VERIFY_ERROR(never_written, "field 'w', step 0", read_version(dataset, 0, 'w'));
      IDX_VERIFY_ERROR(never_written, "field 'u', step 1", read_version(dataset, 1, 'u'));
      for (const OnMissing missing : {OnMissing::fill, OnMissing::coarser}) {
        QCOMPARE(read_all(dataset, {"w", 3, lattice_in(grid), missing}), std::vector<float>(grid.volume(), 0));
      }
      const FindResult found = dataset.find({.field = "w"});
      QCOMPARE(found.matches.size(), 2U);
      QCOMPARE(found.warnings.size(), 2U);
    }
  }

  void fields_are_added_past_the_room_in_the_tables() {
    const Scene scene;
    std::vector<std::string> names(70);
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = "f" + std::to_string(i);
    const std::array<int, 5> ends{0, 1, 29, 40, 70};
    std::optional<Dataset> dataset;
    for (int step = 0; step < 4; ++step) {
      Writer writer(scene.path, small_setup());
      write_fields(writer, step, names, ends[step], ends[step + 1]);
      if (!dataset) dataset.emplace(scene.path);
      QCOMPARE(dataset->describe().openvisus_obstacle.empty(), step < 2);
    }
    for (int step = 0; step < 4; ++step) {
      for (int i = 0; i < 70; ++i) {
        const ReadRequest request{names[i], step, lattice_in(grid)};
        if (i >= ends[step] && i < ends[step + 1]) {
          QCOMPARE(read_all(*dataset, request), samples_of('u', i));
        } else {
          IDX_VERIFY_ERROR(never_written, names[i], read_all(*dataset, request));
        }
      }
    }
    QCOMPARE(dataset->verify(*single_process()).damage, {});
  }

  void awkward_field_names_round_trip() {
    const std::vector<std::string> names{"a b",         "a_b",     "a+b",   "a_b_2",      "T[0]",
                                         "(fields)",    "ρ·ü",     "温度",  "two\nlines", " padded ",
                                         "#tag",        "%s",      "\"q\\", "(",          "float32",
                                         "filter(min)", "../../x", "1",     "_",          std::string(1024, 'n')};
    const Scene scene;
    for (const int step : {0, 1}) {
      Writer writer(scene.path, small_setup());
      write_fields(writer, step, names, 0, step == 0 ? 1 : static_cast<int>(names.size()));
    }
    Dataset dataset(scene.path);
    QCOMPARE(read_all(dataset, {names[0], 0, lattice_in(grid)}), samples_of('u', 0));
    for (int i = 0; i < std::ssize(names); ++i) {
      QCOMPARE(dataset.describe().fields.at(2 + i).name, names[i]);
      QCOMPARE(read_all(dataset, {names[i], 1, lattice_in(grid)}), samples_of('u', i));
    }
  }

  void a_pinned_generation_is_never_mixed_with_its_successor() {
    const Scene scene;
    write_history(scene.path, small_setup(), {{0, {1}}});
    Dataset dataset(scene.path);
    const ReadRequest request{
        .field = "v", .samples = lattice_in(grid), .generation = dataset.describe().step(0).generation};
    QCOMPARE(read_all(dataset, request), samples_of('v', 1));
    write_history(scene.path, small_setup(), {{0, {2}}});
    IDX_VERIFY_ERROR(stale, "step 0", read_all(dataset, request));
  }

  void a_reader_runs_beside_a_writer() {
    constexpr int writings = 300;
    const Scene scene;
    Writer writer(scene.path, small_setup());
    commit(writer, 0, {1});
    Dataset dataset(scene.path, {.threads = 2});
    std::atomic<bool> ended = false;
    auto reading = std::async(std::launch::async, [&] {
      for (int latest = 0; latest < writings;) {
        const bool last_chance = ended;
        const auto error = error_of([&] {
          const int version = read_version(dataset, 0, 'u');
          require(version >= latest && (version == writings || !last_chance), "the reader fell behind");
          latest = version;
        });
        // A writer that never pauses may overtake a reader again and again.
        if (error && error->code() != ErrorCode::stale) throw Error(*error);
      }
    });
    const auto error = error_of([&] {
      for (int version = 2; version <= writings; ++version) commit(writer, 0, {version});
    });
    ended = true;
    QVERIFY(!error);
    IDX_VERIFY_NO_ERROR(reading.get());
  }
};

QTEST_APPLESS_MAIN(ChangingRunTest)
#include "changing_run_test.moc"
