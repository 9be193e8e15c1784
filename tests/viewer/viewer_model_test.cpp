// The state, its file, undo and CSV.

#include <QTemporaryDir>
#include <QTest>
#include <filesystem>

#include "model/answers/exports.hpp"
#include "model/state/state_file.hpp"
#include "model/state/undo.hpp"
#include "support/checks.hpp"

using namespace idx;
using namespace idx::viewer;
namespace fs = std::filesystem;

namespace {

Description grid(const Box& box) {
  return {.box = box,
          .bits = Template::covering(box.hi),
          .fields = {{"a"}, {"b"}, {"flow", ScalarType::float32, 3}, {"photo", ScalarType::uint8, 3}},
          .steps = {{10}, {20}, {30}}};
}

/// What frozen_state/v1.json holds. No member has its default value.
SavedState frozen_state(const std::string& dataset) {
  const Layer colours{.visible = false,
                      .quantity = {"flow", 2},
                      .colouring = {"magma", true, Scale::symmetric_log, 0.1, RangeMode::fixed, {-1e-300, 1 + 1e-15}},
                      .rgb = true,
                      .opacity = {{0.25, 0}, {1, 0.5}},
                      .blend = Blend::maximum,
                      .lighting = false};
  const Layer contours{.kind = LayerKind::contours, .quantity = {"\"ω\" * 2"}, .count = 5};
  const Layer surface{.kind = LayerKind::isosurface,
                      .quantity = {"a"},
                      .colouring = {.scale = Scale::log, .range = RangeMode::all_steps},
                      .values = {0.5},
                      .coloured_by = Quantity{"b"}};
  State state{.source = {dataset},
              .step = 20,
              .layers = {colours, contours, surface},
              .layout = Layout::linked,
              .slice_pane = Pane::oblique,
              .slices = {1, 2, 5000000000},
              .oblique = {{1, 2, 3}, {0, 1, 1}},
              .crop = Box{{1, 2, 3}, {4, 5, 6}},
              .interpolation = Interpolation::nearest,
              .show_resolution = true,
              .show_axes = false,
              .slices_in_volume = false,
              .background = Background::dark,
              .point = Index3{3, 2, 1},
              .line = Line{{0, 0, 0}, {1e20, 1, 1}},
              .transfer = Transfer::display,
              .frames_per_second = 2.5,
              .follow = true};
  state.camera(Pane::y) = {{0, -9, 0}, {0.1, 0, 0}, {0, 0, 1}, true, 20, 1e-17};
  return {state, Viewport{800, 600}};
}

}  // namespace

class ViewerModelTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  const fs::path root_ = fs::canonical(folder_.path().toStdString());

  SavedState load_text(const std::string& text) const {
    write_file(root_ / "typed.json", text);
    return load_state(root_ / "typed.json");
  }

 private slots:
  void defaults_are_the_first_field_the_last_step_and_the_middle_slice() {
    const Description description = grid({{4, 4, 10}, {20, 20, 31}});
    const State state = first_state(description, {"run.idx"});
    QVERIFY((state.colours().quantity == Quantity{"a"} && state.step == 30 && !state.colours().rgb));
    QVERIFY((state.panes() == std::vector{Pane::z} && state.slices == Index3{12, 12, 20}));
    QCOMPARE(first_state(description, {}, {.field = "a*b", .step = "first"}).step, 10);
    QVERIFY(first_state(description, {}, {.field = "photo"}).colours().rgb);
    IDX_VERIFY_ERROR(not_found, "no field", first_state(description, {}, {.field = "c"}));
    IDX_VERIFY_ERROR(not_found, "no step 15", first_state(description, {}, {.step = "15"}));
    IDX_VERIFY_ERROR(invalid_argument, "from 0 to 2", first_state(description, {}, {.field = "flow", .component = 3}));
  }

  void flat_data_has_only_its_own_plane() {
    const Description description = grid({{}, {20, 1, 30}});
    QVERIFY((first_state(description, {}).panes() == std::vector{Pane::y}));
    IDX_VERIFY_ERROR(invalid_argument, "2D", first_state(description, {}, {.layout = Layout::volume}));
  }

  void a_state_that_does_not_fit_the_dataset_is_refused() {
    const Description description = grid({{}, {8, 8, 8}});
    const auto check = [&](const std::function<void(State&)>& edit) {
      State state = first_state(description, {});
      edit(state);
      check_state(description, state);
    };
    IDX_VERIFY_ERROR(invalid_argument, "y = 8", check([](State& state) { state.slices[1] = 8; }));
    IDX_VERIFY_ERROR(invalid_argument, "crop", check([](State& state) { state.crop = Box{{}, {9, 1, 1}}; }));
    IDX_VERIFY_ERROR(invalid_argument, "camera", check([](State& state) { state.camera(Pane::z) = Camera{.up = {}}; }));
    IDX_VERIFY_ERROR(invalid_argument, "normal", check([](State& state) { state.oblique.normal = {}; }));
    IDX_VERIFY_ERROR(invalid_argument, "RGB", check([](State& state) { state.colours().rgb = true; }));
    IDX_VERIFY_ERROR(invalid_argument, "rising",
                     check([](State& state) { state.colours().opacity = {{1, 0}, {0, 1}}; }));
    IDX_VERIFY_ERROR(invalid_argument, "rate", check([](State& state) { state.frames_per_second = 0; }));
    IDX_VERIFY_ERROR(invalid_argument, "each kind",
                     check([](State& state) { state.layers.push_back(state.colours()); }));
  }

  void flying_puts_the_sample_in_the_middle_of_each_pane() {
    const Description description = grid({{}, {1000, 1000, 1000}});
    State state = first_state(description, {}, {.follow = true});
    fly_to(state, description, 10, {100, 700, 300});
    QVERIFY(state.step == 10 && !state.follow);
    QCOMPARE(to_string(visible_box(description, state, Pane::z, {200, 100})), "52,676,300,149,725,301");
    QCOMPARE(to_string(visible_box(description, state, Pane::x, {100, 100})), "100,676,276,101,725,325");
    QVERIFY((state.camera(Pane::volume)->focal_point == Vector3{100, 700, 300}));
  }

  void the_visible_part_of_a_volume_is_the_box_round_the_frustum() {
    const Description description = grid({{}, {1000, 1000, 1000}});
    State state = first_state(description, {});
    QVERIFY(visible_box(description, state, Pane::volume, {640, 480}) == description.box);
    state.camera(Pane::volume) = {.position = {500.2, 500.2, 100}, .focal_point = {500.2, 500.2, 0}, .view_angle = 90};
    QCOMPARE(to_string(visible_box(description, state, Pane::volume, {100, 100})), "400,400,0,602,602,101");
    state.crop = Box{{900, 0, 0}, {1000, 1000, 1000}};
    IDX_VERIFY_ERROR(invalid_argument, "in view", visible_box(description, state, Pane::volume, {100, 100}));
  }

  void a_smaller_export_keeps_the_plane_of_a_slice() {
    const Lattice samples = samples_within(grid({{}, {1024, 1024, 1024}}), "a", {{0, 0, 7}, {1024, 1024, 8}}, 1 << 20);
    QVERIFY((samples == Lattice{{0, 0, 7}, {2, 2, 1}, {512, 512, 1}}));
  }

  void a_drag_is_undone_at_once() {
    UndoStack stack;
    State state;
    const auto go_to = [&](std::int64_t step, const std::string& gesture) {
      const State before = state;
      state.step = step;
      stack.record(before, state, gesture);
    };
    for (const int step : {1, 2, 3}) go_to(step, "drag");
    stack.end_gesture();
    for (const int step : {4, 5, 5}) go_to(step, step == 4 ? "drag" : "");
    for (const int step : {4, 3, 0, 0}) {
      state = stack.undo(state);
      QCOMPARE(state.step, step);
    }
    state = stack.redo(state);
    QCOMPARE(state.step, 3);
    go_to(9, "drag");
    QVERIFY(!stack.can_redo());
    QCOMPARE(stack.undo(state).step, 3);
  }

  void the_frozen_file_still_means_the_same_and_survives_saving() {
    const fs::path folder =
        fs::canonical(qgetenv("IDX_SOURCE_DIR").toStdString()) / "tests" / "viewer" / "frozen_state";
    const SavedState saved = frozen_state(folder / "data" / "run.idx");
    QVERIFY(load_state(folder / "v1.json") == saved);
    save_state(root_ / "again.json", saved);
    QVERIFY(load_state(root_ / "again.json") == saved);
  }

  void a_file_finds_its_data_after_moving_with_it_or_alone() {
    fs::create_directories(root_ / "project" / "figures");
    write_file(root_ / "project" / "run.idx", "");
    save_state(root_ / "project" / "figures" / "a.json", frozen_state(root_ / "project" / "run.idx"));
    fs::copy(root_ / "project" / "figures" / "a.json", root_ / "alone.json");
    QCOMPARE(load_state(root_ / "alone.json").state.source.dataset, (root_ / "project" / "run.idx").string());
    fs::copy(root_ / "project", root_ / "copy", fs::copy_options::recursive);
    QCOMPARE(load_state(root_ / "copy" / "figures" / "a.json").state.source.dataset,
             (root_ / "copy" / "run.idx").string());
  }

  void names_on_a_server_stay_as_they_are() {
    write_file(root_ / "server.json", "{}");
    for (const SourceAddress& source :
         {SourceAddress{"a/run.idx", root_ / "server.json"}, {"a/run.idx", ".idx/7.json", "me@host"}}) {
      save_state(root_ / "remote.json", {{.source = source}});
      QVERIFY(load_state(root_ / "remote.json").state.source == source);
    }
    IDX_VERIFY_ERROR(already_exists, "leads to the data",
                     save_state(root_ / "server.json", {{.source = {"run.idx", root_ / "server.json"}}}));
  }

  void a_file_may_be_short_and_come_from_any_editor() {
    const SavedState saved = load_text(
        "\xEF\xBB\xBF{\r\n  // The flame\r\n  \"step\": 2e1, \"idx_viewer_state\": 1, \"source\": {\"dataset\": "
        "\"run.idx\"},\r\n"
        "  \"layers\": [{\"range\": \"fixed\"}]}\r\n");
    const State state = first_state(grid({{}, {8, 8, 8}}), saved.state.source, {.saved = saved.state});
    QVERIFY(state.step == 20 && state.source.dataset == root_ / "run.idx");
    const State least = load_text(R"({"idx_viewer_state": 1, "source": {"dataset": "run.idx"}})").state;
    const Description flat = grid({{}, {8, 1, 8}});
    QVERIFY(first_state(flat, {}, {.saved = least}) == first_state(flat, {}));
    QVERIFY(state.colours().quantity.field == "a" && state.colours().colouring.range == RangeMode::fixed);
  }

  void a_bad_file_gets_a_line_that_names_the_place() {
    const auto with = [&](const std::string& more) {
      load_text(R"({"idx_viewer_state": 1, "source": {"dataset": "run.idx"}, )" + more + "}");
    };
    IDX_VERIFY_ERROR(invalid_argument, "typed.json: 'layers[0].scale' must be one of linear, log,",
                     with(R"("layers": [{"scale": "ln"}])"));
    IDX_VERIFY_ERROR(invalid_argument, "'cameras.z.zoom' is unknown", with(R"("cameras": {"z": {"zoom": 2}})"));
    IDX_VERIFY_ERROR(invalid_argument, "'slices' must be a list of 3", with(R"("slices": [1, 2])"));
    IDX_VERIFY_ERROR(invalid_argument, "'step' must be a whole number", with(R"("step": 1e30)"));
    IDX_VERIFY_ERROR(invalid_argument, "'layers' must be", with(R"("layers": [])"));
    IDX_VERIFY_ERROR(invalid_argument, "line 2", with("\n\"step\": ,"));
    IDX_VERIFY_ERROR(unsupported, "version 2", load_text(R"({"idx_viewer_state": 2, "novelty": 1})"));
    IDX_VERIFY_ERROR(invalid_argument, "--connect", load_text(R"({"address": "127.0.0.1:1", "token": "t"})"));
    IDX_VERIFY_ERROR(invalid_argument, "nested", load_text(std::string(100000, '[')));
    IDX_VERIFY_ERROR(invalid_argument, "not JSON", load_text(""));
    IDX_VERIFY_ERROR(not_found, "absent.json", load_state(root_ / "absent.json"));
  }

  void names_stay_text_in_csv() {
    Plot plot{.x_name = "time", .x = {0.5, 1}};
    plot.readings = {{.step = {7}, .sample = {1, 2, 3}, .text = "-4"}, {.step = {8}, .state = SampleState::damaged}};
    const auto csv_with = [&](const std::string& name) { return plot.y_name = name, csv_of(plot); };
    QCOMPARE(csv_with("a,\"b\""),
             "time,step,i,j,k,x,y,z,\"a,\"\"b\"\"\",state\n0.5,7,1,2,3,0,0,0,-4,stored\n1,8,0,0,0,0,0,0,,damaged\n");
    for (const std::string name : {"=1+1", "+a", "-a", "@a", " =a"}) {
      QVERIFY(csv_with(name).find(",\"'" + name + "\",") != std::string::npos);
      QVERIFY(csv_of(Histogram{}, name).starts_with("\"'" + name));
      QVERIFY(csv_of(FindResult{}, name).ends_with("\"'" + name + "\"\n"));
    }
  }
};

QTEST_GUILESS_MAIN(ViewerModelTest)
#include "viewer_model_test.moc"
