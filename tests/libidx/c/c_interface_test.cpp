#include <cmath>
#include <fstream>
#include <vector>

#include "c_arrays.hpp"
#include "c_calls.hpp"
#include "idx/dataset.hpp"
#include "support/ranks.hpp"

using namespace idx;
using namespace idx::test;
using namespace std::string_literals;

namespace {

constexpr Index3 size{12, 8, 4};
constexpr std::array<std::int64_t, 6> whole{0, 0, 0, 12, 8, 4};

/// This rank's third of the grid, in which each value is `offset` + x.
struct Slab {
  explicit Slab(float offset = 0) {
    for (int i = 0; i < 128; ++i) values.push_back(offset + static_cast<float>(box[0] + i % 4));
  }
  idx_status put(idx_writer* writer, const char* field = "u") const {
    return idx_writer_put(writer, field, box.data(), IDX_FLOAT32, values.data(), 128, nullptr, IDX_COPY);
  }
  idx_status get(idx_reader* reader, const char* field = "u") {
    return idx_reader_get(reader, field, box.data(), nullptr, IDX_FLOAT32, values.data(), 128, nullptr, 0);
  }

  std::array<std::int64_t, 6> box{4 * world_rank(), 0, 0, 4 * world_rank() + 4, 8, 4};
  std::vector<float> values;
};

idx_status write(idx_writer* writer, std::int64_t step, float offset = 0, int flags = 0,
                 idx_report** report = nullptr) {
  idx_writer_begin_step(writer, step, flags);
  Slab(offset).put(writer);
  return idx_writer_commit(writer, report);
}

double figure(const idx_report* report, const char* key, std::int64_t index = 0) {
  double value = NAN;
  WORKS(idx_report_value(report, index, key, &value));
  return value;
}

std::string warnings_of(const idx_report* report) {
  const char* text = "";
  WORKS(idx_report_warnings(report, &text));
  return text;
}

std::string option(const idx_writer* writer, const char* key) {
  const char* value = "";
  WORKS(idx_writer_option(writer, key, &value));
  return value;
}

struct Told {
  idx_writer* writer = nullptr;
  std::vector<double> steps{};
  std::string path{};
};

int tell(const char* path, const idx_report* report, void* context) {
  auto& told = *static_cast<Told*>(context);
  told.steps.push_back(figure(report, "step"));
  told.path = path;
  // Step 3 is published inside close, when the handle has ended already.
  const char* refusal = told.steps.back() == 3 ? "has been closed" : "callback cannot use its writer";
  FAILS(INVALID_ARGUMENT, refusal, idx_writer_close(told.writer, nullptr));
  return told.steps.back() == 2 ? 17 : 0;
}

}  // namespace

class CInterfaceTest : public QObject {
  Q_OBJECT

  SharedDirectory directory_;
  std::string path_;

  idx_writer* create(int existing = IDX_EXISTING_ERROR) {
    idx_writer* writer = idx_writer_create(path_.c_str(), size.data(), existing);
    WORKS(idx_writer_add_field(writer, "u", IDX_FLOAT32, 1, "m/s"));
    WORKS(idx_writer_set_option(writer, "sync", "off"));
    return writer;
  }
  static idx_writer* opened(idx_writer* writer) {
    WORKS(idx_writer_open_mpi(writer, MPI_COMM_WORLD));
    return writer;
  }
  idx_reader* open_reader() {
    idx_reader* reader = nullptr;
    WORKS(idx_reader_open_mpi(path_.c_str(), MPI_COMM_WORLD, &reader));
    return reader;
  }
  std::vector<std::int64_t> stored_steps() {
    std::vector<std::int64_t> numbers;
    for (const StepEntry& step : Dataset(path_).describe().steps) numbers.push_back(step.number);
    meet();
    return numbers;
  }

 private slots:
  void init() { path_ = directory_ / (QTest::currentTestFunction() + ".idx"s); }

  void cleanup() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(3, [](const auto& /*ranks*/) { return std::exchange(problems(), ""); }));
  }

  void arrays_of_any_type_and_layout_come_back() {
    for (unsigned seed = 0; seed < 40; ++seed) round_trip_of_arrays(directory_ / (std::to_string(seed) + ".idx"), seed);
  }

  void the_geometry_is_stored_and_listed() {
    const Geometry geometry{.origin = {1, 2, 3},
                            .spacing = {0.5, 0.25, 4},
                            .coordinates = {{{}, {}, {0, 1, 4, 9, 16}}},
                            .centring = Centring::cell,
                            .to_world = {{0, 1, 0, 5, -1, 0, 0, 6, 0, 0, 1, 7}}};
    idx_writer* writer = create();
    WORKS(idx_writer_set_geometry(writer, geometry.origin.data(), geometry.spacing.data(), IDX_CENTRING_CELL));
    WORKS(idx_writer_set_coordinates(writer, 2, geometry.coordinates[2].data(), 5));
    WORKS(idx_writer_set_to_world(writer, geometry.to_world->data()));
    WORKS(write(opened(writer), 0));
    WORKS(idx_writer_close(writer, nullptr));
    HOLDS(Dataset(path_).describe().geometry == geometry);

    idx_reader* reader = open_reader();
    Geometry listed;
    std::array<std::int64_t, 6> box{};
    int centring = -1;
    WORKS(idx_reader_box(reader, box.data()));
    WORKS(idx_reader_geometry(reader, listed.origin.data(), listed.spacing.data(), &centring));
    WORKS(idx_reader_to_world(reader, listed.to_world.emplace().data()));
    for (int axis = 0; axis < 3; ++axis) {
      const double* lines = nullptr;
      std::int64_t count = 0;
      WORKS(idx_reader_coordinates(reader, axis, &lines, &count));
      listed.coordinates[axis].assign(lines, lines + count);
    }
    listed.centring = centring == IDX_CENTRING_CELL ? Centring::cell : Centring::node;
    HOLDS(box == whole && listed == geometry);
    int finest = 0;
    Index3 stride{};
    WORKS(idx_reader_finest_level(reader, &finest));
    WORKS(idx_reader_level_stride(reader, 0, stride.data()));
    HOLDS(finest == 9 && stride == Index3{16, 8, 4});
    FAILS(INVALID_ARGUMENT, "no axis at index 3", idx_reader_coordinates(reader, 3, nullptr, nullptr));
    WORKS(idx_reader_close(reader));
  }

  void steps_fields_and_attributes_are_listed() {
    idx_writer* writer = opened(create());
    WORKS(write(writer, 3));
    WORKS(idx_writer_begin_step(writer, 8, 0));
    WORKS(idx_writer_add_field(writer, "späte", IDX_FLOAT32, 1, nullptr));
    WORKS(Slab().put(writer, "späte"));
    WORKS(idx_writer_set_time(writer, 0.75));
    WORKS(idx_writer_set_attribute(writer, "solver", "rk4"));
    WORKS(idx_writer_set_attribute(writer, "dt", "0.1"));
    WORKS(idx_writer_commit(writer, nullptr));
    std::int64_t count = 0;
    std::int64_t number = 0;
    double time = 0;
    WORKS(idx_writer_step_count(writer, &count));
    WORKS(idx_writer_step(writer, 1, &number, &time));
    HOLDS(count == 2 && number == 8 && time == 0.75);
    WORKS(idx_writer_close(writer, nullptr));

    idx_reader* reader = open_reader();
    WORKS(idx_reader_step_count(reader, &count));
    WORKS(idx_reader_step(reader, 0, &number, &time));
    HOLDS(count == 2 && number == 3 && std::isnan(time));
    FAILS(INVALID_ARGUMENT, "no step at index 2; use 0 to 1", idx_reader_step(reader, 2, &number, &time));
    const char* name = "";
    const char* text = "";
    idx_type type = 0;
    int components = 0;
    WORKS(idx_reader_field_count(reader, &count));
    WORKS(idx_reader_field(reader, 0, &name, &type, &components, &text));
    HOLDS(count == 2 && name == "u"s && type == IDX_FLOAT32 && components == 1 && text == "m/s"s);
    std::array holds{-1, -1};
    WORKS(idx_reader_holds(reader, 3, "späte", &holds[0]));
    WORKS(idx_reader_holds(reader, 8, "späte", &holds[1]));
    HOLDS(holds == std::array{0, 1});
    WORKS(idx_reader_attribute_count(reader, 8, &count));
    WORKS(idx_reader_attribute(reader, 8, 0, &name, &text));
    HOLDS(count == 2 && name == "dt"s && text == "0.1"s);
    WORKS(idx_reader_find_attribute(reader, 8, "solver", &text));
    HOLDS(text == "rk4"s);
    FAILS(NOT_FOUND, "no attribute 'solver'", idx_reader_find_attribute(reader, 3, "solver", &text));
    FAILS(NOT_FOUND, "step 4", idx_reader_attribute_count(reader, 4, &count));
    WORKS(idx_reader_close(reader));
  }

  void nothing_is_overwritten_unasked() {
    idx_reader* reader = nullptr;
    FAILS(NOT_FOUND, path_, idx_reader_open_mpi(path_.c_str(), MPI_COMM_WORLD, &reader));
    idx_writer* writer = opened(create());
    for (int step = 0; step < 5; ++step) WORKS(write(writer, step));
    WORKS(idx_writer_close(writer, nullptr));

    writer = create();
    FAILS(ALREADY_EXISTS, path_, idx_writer_open_mpi(writer, MPI_COMM_WORLD));
    const std::string cause = idx_error_message();
    FAILS(INVALID_ARGUMENT, "did not open: " + cause, idx_writer_commit(writer, nullptr));
    WORKS(idx_writer_close(writer, nullptr));

    writer = opened(create(IDX_EXISTING_APPEND));
    FAILS(ALREADY_EXISTS, "step 4", write(writer, 4, 100));
    WORKS(write(writer, 4, 200, IDX_OVERWRITE));
    std::int64_t removed = 0;
    WORKS(idx_writer_remove_steps(writer, 1, 99, 2, &removed));
    WORKS(idx_writer_close(writer, nullptr));
    HOLDS(stored_steps() == std::vector<std::int64_t>{0, 2, 4} && removed == 2);
    reader = open_reader();
    Slab slab;
    WORKS(slab.get(reader));
    WORKS(idx_reader_perform(reader, 4, nullptr));
    HOLDS(slab.values == Slab(200).values);
    WORKS(idx_reader_close(reader));

    writer = opened(create(IDX_EXISTING_REPLACE));
    WORKS(write(writer, 7));
    WORKS(idx_writer_close(writer, nullptr));
    HOLDS(stored_steps() == std::vector<std::int64_t>{7});
  }

  void a_reader_never_mixes_two_writings() {
    idx_writer* writer = opened(create());
    WORKS(write(writer, 0));
    idx_reader* reader = open_reader();
    WORKS(write(writer, 0, 100, IDX_OVERWRITE));
    Slab slab;
    WORKS(slab.get(reader));
    FAILS(STALE, "step 0", idx_reader_perform(reader, 0, nullptr));
    FAILS(STALE, "step 0", idx_reader_attribute_count(reader, 0, nullptr));
    WORKS(idx_reader_close(reader));
    WORKS(idx_writer_close(writer, nullptr));
  }

  void amr_levels_overlay() {
    idx_writer* writer = create();
    WORKS(idx_writer_add_refinement(writer, Index3{4, 2, 1}.data()));
    WORKS(idx_writer_begin_step(opened(writer), 0, 0));
    const std::vector<float> coarse(16, static_cast<float>(-1 - world_rank()));
    const auto cells = corners({{world_rank(), 0, 0}, {world_rank() + 1, 4, 4}});
    WORKS(idx_writer_put_refined(writer, "u", 0, cells.data(), IDX_FLOAT32, coarse.data(), 16, nullptr, 0));
    if (world_rank() == 1) WORKS(Slab().put(writer));
    WORKS(idx_writer_commit(writer, nullptr));
    WORKS(idx_writer_close(writer, nullptr));

    idx_reader* reader = open_reader();
    std::int64_t count = 0;
    Index3 ratio{};
    WORKS(idx_reader_refinement_count(reader, &count));
    WORKS(idx_reader_refinement(reader, 0, ratio.data()));
    HOLDS(count == 1 && ratio == Index3{4, 2, 1});
    Slab slab(50);
    WORKS(slab.get(reader));
    WORKS(idx_reader_perform(reader, 0, nullptr));
    HOLDS(slab.values == (world_rank() == 1 ? Slab().values : std::vector(128, coarse[0])));
    WORKS(idx_reader_close(reader));
  }

  void steps_and_fields_have_resolutions_and_gaps() {
    idx_writer* writer = create();
    WORKS(idx_writer_add_field(writer, "v", IDX_FLOAT32, 1, nullptr));
    WORKS(idx_writer_set_option(writer, "bits_per_block", "4"));
    WORKS(idx_writer_begin_step(opened(writer), 0, 0));
    WORKS(idx_writer_set_resolution(writer, nullptr, "drop_levels", "3"));
    WORKS(idx_writer_set_resolution(writer, "v", "drop_levels", "0"));
    WORKS(Slab().put(writer));
    WORKS(Slab().put(writer, "v"));
    WORKS(idx_writer_commit(writer, nullptr));
    WORKS(idx_writer_begin_step(writer, 1, IDX_PARTIAL));
    if (world_rank() != 1) WORKS(Slab().put(writer));
    WORKS(idx_writer_commit(writer, nullptr));
    WORKS(idx_writer_close(writer, nullptr));

    idx_reader* reader = open_reader();
    Slab slab(50);
    WORKS(slab.get(reader, "v"));
    WORKS(idx_reader_perform(reader, 0, nullptr));
    HOLDS(slab.values == Slab().values);
    WORKS(slab.get(reader));
    FAILS(NEVER_WRITTEN, "", idx_reader_perform(reader, 0, nullptr));
    WORKS(idx_reader_set_option(reader, "missing", "fill"));
    WORKS(slab.get(reader));
    idx_report* report = nullptr;
    WORKS(idx_reader_perform(reader, 1, &report));
    HOLDS(slab.values == (world_rank() == 1 ? std::vector(128, 0.0F) : Slab().values));
    HOLDS(figure(report, "filled_samples") == 128 && warnings_of(report).starts_with("step 1: "));
    WORKS(idx_report_free(report));
    WORKS(idx_reader_close(reader));
  }

  void lossy_data_is_read_only_when_asked_for() {
    idx_writer* writer = create();
    WORKS(idx_writer_set_option(writer, "codec", "zfp:tolerance=0.5"));
    idx_report* report = nullptr;
    WORKS(write(opened(writer), 0, 0.37F, 0, &report));
    WORKS(idx_writer_close(writer, nullptr));
    const double error = figure(report, "largest_error.u");
    HOLDS(error > 0 && error <= 0.5 && figure(report, "sample_bytes") == 12 * 8 * 4 * 4);
    FAILS(NOT_FOUND, "seconds.total", idx_report_value(report, 0, "seconds", nullptr));
    WORKS(idx_report_free(report));

    idx_reader* reader = open_reader();
    Slab slab(50);
    WORKS(slab.get(reader));
    FAILS(INVALID_ARGUMENT, "allow_lossy", idx_reader_perform(reader, 0, nullptr));
    WORKS(idx_reader_set_option(reader, "allow_lossy", "on"));
    WORKS(slab.get(reader));
    WORKS(idx_reader_perform(reader, 0, nullptr));
    HOLDS(std::abs(slab.values[3] - Slab(0.37F).values[3]) <= error);
    WORKS(idx_reader_close(reader));
  }

  void the_file_and_overrides_take_precedence() {
    const std::string config = directory_ / "idx.toml";
    if (world_rank() == 0) std::ofstream(config) << "codec = 'zip'\naggregators = 2\n";
    idx_writer* writer = create();
    WORKS(idx_writer_set_option(writer, "codec", "lz4"));
    WORKS(idx_writer_set_option(writer, "layout", "hz"));
    WORKS(idx_writer_set_config(writer, config.c_str()));
    WORKS(idx_writer_add_override(writer, "aggregators=1"));
    opened(writer);
    HOLDS(option(writer, "layout") == "hz" && option(writer, "codec") == "zip" && option(writer, "aggregators") == "1");
    WORKS(idx_writer_close(writer, nullptr));
  }

  void asynchronous_steps_are_reported_and_called_back() {
    Told told{create()};
    WORKS(idx_writer_set_option(told.writer, "async", "on"));
    WORKS(idx_writer_on_commit(told.writer, tell, &told));
    idx_report* report = nullptr;
    WORKS(write(opened(told.writer), 1, 0, 0, &report));
    HOLDS(figure(report, "published") == 0);
    FAILS(NOT_FOUND, "stored_bytes", idx_report_value(report, 0, "stored_bytes", nullptr));
    WORKS(idx_report_free(report));
    WORKS(write(told.writer, 2));
    WORKS(idx_writer_wait(told.writer, &report));
    std::int64_t count = 0;
    WORKS(idx_report_count(report, &count));
    HOLDS(count == 2 && figure(report, "step", 1) == 2 && figure(report, "stored_bytes", 1) > 0);
    HOLDS(warnings_of(report).starts_with("step 2: ") && warnings_of(report).ends_with("returned 17\n"));
    WORKS(idx_report_free(report));
    WORKS(write(told.writer, 3));
    WORKS(idx_writer_close(told.writer, &report));
    HOLDS(figure(report, "step") == 3 && figure(report, "published") == 1);
    WORKS(idx_report_free(report));
    HOLDS(stored_steps() == std::vector<std::int64_t>{1, 2, 3});
    HOLDS(world_rank() == 0 ? told.steps == std::vector{1.0, 2.0, 3.0} && told.path == path_ : told.steps.empty());
  }

  void a_mistake_leaves_no_earlier_step_pending() {
    idx_writer* writer = create();
    WORKS(idx_writer_set_option(writer, "async", "on"));
    WORKS(write(opened(writer), 1));
    if (world_rank() == 1) idx_writer_fail(writer, "the solver diverged");
    HOLDS(write(writer, 2) != IDX_OK);
    std::int64_t count = 0;
    WORKS(idx_writer_step_count(writer, &count));
    HOLDS(count == 1 && stored_steps() == std::vector<std::int64_t>{1});
    idx_report* report = nullptr;
    WORKS(idx_writer_close(writer, &report));
    HOLDS(figure(report, "step") == 1);
    WORKS(idx_report_free(report));
  }

  void one_ranks_mistake_fails_the_open_on_all() {
    const std::vector<std::pair<std::string, std::function<void(idx_writer*&)>>> mistakes{
        {"path is a null", [](auto& w) { idx_writer_close(std::exchange(w, idx_writer_create({}, {}, 0)), {}); }},
        {"writer is null", [](auto& w) { idx_writer_close(std::exchange(w, nullptr), nullptr); }},
        {"99 is no type", [](auto& w) { idx_writer_add_field(w, "v", 99, 1, nullptr); }},
        {"no option 'codek'", [](auto& w) { idx_writer_set_option(w, "codek", "lz4"); }},
        {"the centring is 5", [](auto& w) { idx_writer_set_geometry(w, nullptr, nullptr, 5); }},
        {"coordinates is a null", [](auto& w) { idx_writer_set_coordinates(w, 0, nullptr, 12); }},
        {"not open", [](auto& w) { idx_writer_begin_step(w, 0, 0); }}};
    for (const auto& [text, mistake] : mistakes) {
      idx_writer* writer = create();
      if (world_rank() == 2) mistake(writer);
      FAILS(INVALID_ARGUMENT, text, idx_writer_open_mpi(writer, MPI_COMM_WORLD));
      HOLDS(std::string(idx_error_message()).starts_with("rank 2: "));
      HOLDS((idx_writer_close(writer, nullptr) == IDX_OK) == (world_rank() != 2));
    }
  }

  void one_ranks_mistake_fails_the_commit_on_all() {
    const Slab slab;
    const std::int64_t* box = slab.box.data();
    const float* values = slab.values.data();
    const auto put_shape = [&](idx_writer* w, std::vector<std::int64_t> shape) {
      idx_writer_put_array(w, "u", IDX_FINEST, box, IDX_FLOAT32, values, 3, shape.data(), nullptr, nullptr, IDX_COPY);
    };
    const std::vector<std::pair<std::string, std::function<void(idx_writer*)>>> mistakes{
        {"array is a null", [&](auto w) { idx_writer_put(w, "u", box, IDX_FLOAT32, nullptr, 128, nullptr, 0); }},
        {"box is a null", [&](auto w) { idx_writer_put(w, "u", nullptr, IDX_FLOAT32, values, 128, nullptr, 0); }},
        {"name is a null", [&](auto w) { slab.put(w, nullptr); }},
        {"not declared", [&](auto w) { slab.put(w, "v"); }},
        {"has 127 values", [&](auto w) { idx_writer_put(w, "u", box, IDX_FLOAT32, values, 127, nullptr, 0); }},
        {"length -1", [&](auto w) { idx_writer_put(w, "u", box, IDX_FLOAT32, values, -1, nullptr, IDX_COPY); }},
        {"are int32", [&](auto w) { idx_writer_put(w, "u", box, IDX_INT32, values, 128, nullptr, 0); }},
        {"the flags 1", [&](auto w) { idx_writer_put(w, "u", box, IDX_FLOAT32, values, 128, {}, IDX_OVERWRITE); }},
        {"shape is (8,4,4), but the box and its ghost cells need (4,8,4)", [&](auto w) { put_shape(w, {8, 4, 4}); }},
        {"step 0 was neither", [](auto w) { idx_writer_begin_step(w, 0, 0); }},
        {"no step to commit", [](auto w) { idx_writer_discard_step(w); }},
        {"open already", [](auto w) { idx_writer_set_option(w, "codec", "lz4"); }},
        {"no part of a resolution", [](auto w) { idx_writer_set_resolution(w, nullptr, "codec", "lz4"); }},
        {"numbers of fields", [](auto w) { idx_writer_add_field(w, "v", IDX_INT8, 1, nullptr); }},
        {"the solver diverged", [](auto w) { idx_writer_fail(w, "the solver diverged"); }}};
    idx_writer* writer = opened(create());
    for (const auto& [text, mistake] : mistakes) {
      WORKS(idx_writer_begin_step(writer, 0, 0));
      WORKS(slab.put(writer));
      if (world_rank() == 1) mistake(writer);
      FAILS(INVALID_ARGUMENT, text, idx_writer_commit(writer, nullptr));
    }
    WORKS(write(writer, 5));
    if (world_rank() == 1) WORKS(idx_writer_begin_step(writer, 6, 0));
    FAILS(INVALID_ARGUMENT, "rank 1: step 6 was neither committed", idx_writer_close(writer, nullptr));
    HOLDS(stored_steps() == std::vector<std::int64_t>{5});
  }

  void one_ranks_mistake_fails_the_read_on_all() {
    idx_writer* writer = opened(create());
    WORKS(write(writer, 0));
    WORKS(idx_writer_close(writer, nullptr));
    idx_reader* reader = nullptr;
    FAILS(INVALID_ARGUMENT, "rank 1: the place for the reader",
          idx_reader_open_mpi(path_.c_str(), MPI_COMM_WORLD, world_rank() == 1 ? nullptr : &reader));

    Slab slab(50);
    const auto get = [&](const Box& box, const Index3& stride, float* values) {
      idx_reader_get(reader, "u", corners(box).data(), stride.data(), IDX_FLOAT32, values, 128, nullptr, 0);
    };
    const std::vector<std::pair<std::string, std::function<void()>>> mistakes{
        {"array is a null", [&] { get({{}, {4, 8, 4}}, {1, 1, 1}, nullptr); }},
        {"must be positive", [&] { get({{}, {4, 8, 4}}, {1, 0, 1}, slab.values.data()); }},
        {"reversed", [&] { get({{4, 8, 4}, {}}, {1, 1, 1}, slab.values.data()); }},
        {"has 128 values", [&] { get({{}, size}, {1, 1, 1}, slab.values.data()); }},
        {"choose one of error, fill", [&] { idx_reader_set_option(reader, "damaged", "ignore"); }},
        {"no option 'codec'", [&] { idx_reader_set_option(reader, "codec", "lz4"); }}};
    reader = open_reader();
    for (const auto& [text, mistake] : mistakes) {
      if (world_rank() == 2) mistake();
      FAILS(INVALID_ARGUMENT, text, idx_reader_perform(reader, 0, nullptr));
    }
    FAILS(INVALID_ARGUMENT, "no room", idx_reader_fail(reader, "no room"));
    WORKS(idx_reader_discard(reader));
    WORKS(slab.get(reader));
    WORKS(idx_reader_perform(reader, 0, nullptr));
    HOLDS(slab.values == Slab().values);
    if (world_rank() == 2) WORKS(slab.get(reader));
    FAILS(INVALID_ARGUMENT, "rank 2: a get was neither performed", idx_reader_close(reader));
  }

  void bad_handles_give_a_status() {
    idx_writer* closed = create();
    FAILS(INVALID_ARGUMENT, "MPI_COMM_NULL", idx_writer_open_mpi(closed, MPI_COMM_NULL));
    WORKS(idx_writer_close(closed, nullptr));
    // It would take the place of the one before, if handles were addresses.
    idx_writer* writer = opened(create());
    FAILS(INVALID_ARGUMENT, "has been closed", idx_writer_begin_step(closed, 0, 0));
    FAILS(INVALID_ARGUMENT, "has been closed", idx_writer_close(closed, nullptr));
    FAILS(INVALID_ARGUMENT, "writer is null", idx_writer_commit(nullptr, nullptr));
    FAILS(INVALID_ARGUMENT, "reader is null", idx_reader_perform(nullptr, 0, nullptr));
    FAILS(INVALID_ARGUMENT, "this is no reader", idx_reader_close(reinterpret_cast<idx_reader*>(writer)));
    idx_report* report = nullptr;
    WORKS(write(writer, 0, 0, 0, &report));
    WORKS(idx_report_free(report));
    FAILS(INVALID_ARGUMENT, "freed", idx_report_free(report));
    FAILS(ALREADY_EXISTS, "step 0", write(writer, 0, 0, 0, &report));
    HOLDS(report == nullptr);
    WORKS(idx_writer_close(writer, nullptr));
  }
};

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  if (world_rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr) return 1;
  CInterfaceTest test;
  const int failures = QTest::qExec(&test, argc, argv);
  MPI_Finalize();
  return failures;
}

#include "c_interface_test.moc"
