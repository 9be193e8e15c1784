// Uses the C++ interface on 2 ranks. It writes cxx.idx, as test_frozen_consumers.py describes, and asks the same of
// the files and of the server that wrote server.json.

#include <cstdio>
#include <idx/client.hpp>
#include <idx/dataset.hpp>
#include <idx/dry_run.hpp>
#include <idx/mpi.hpp>
#include <idx/parallel_read.hpp>
#include <idx/version.hpp>
#include <idx/writer.hpp>

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)

namespace {

using Ranks = std::shared_ptr<idx::Communicator>;

const idx::Box whole{{0, 0, 0}, {6, 4, 4}};
const idx::Field heat_field{"heat", idx::ScalarType::float32, 1, "K"};
const idx::Geometry geometry{.origin = {0, -1, 2},
                             .spacing = {1, 0.5, 4},
                             .coordinates = {{{0, 1, 4, 9, 16, 25, 36}, {}, {}}},
                             .centring = idx::Centring::cell,
                             .to_world = {{-1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0}}};

void check(bool holds, const char* text, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: %s\n", line, text);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

template <class Call>
bool fails_with(idx::ErrorCode code, const Call& call) {
  try {
    call();
  } catch (const idx::Error& error) {
    return error.code() == code && *error.what() != '\0';
  }
  return false;
}

template <class T, class Append>
std::vector<T> values_on(const idx::Lattice& samples, const Append& append) {
  std::vector<T> values;
  const idx::Box box = samples.bounds();
  for (auto z = box.lo[2]; z < box.hi[2]; z += samples.stride[2]) {
    for (auto y = box.lo[1]; y < box.hi[1]; y += samples.stride[1]) {
      for (auto x = box.lo[0]; x < box.hi[0]; x += samples.stride[0]) append(values, x, y, z);
    }
  }
  return values;
}

std::vector<float> heat_on(const idx::Lattice& samples, int step) {
  return values_on<float>(samples, [&](auto& to, int x, int y, int z) { to.push_back(x + 16 * y + 256 * z + step); });
}

std::vector<std::int16_t> wind_on(const idx::Lattice& samples, int step) {
  return values_on<std::int16_t>(samples, [&](auto& to, int x, int y, int z) {
    to.push_back(x - y);
    to.push_back(y * z + step);
  });
}

/// Classes that users derive from must gain no pure function.
class CountingStorage final : public idx::Storage {
 public:
  std::unique_ptr<idx::File> open(const std::string& path, idx::FileMode mode) override {
    ++opened;
    return std::make_unique<OwnFile>(real_->open(path, mode));
  }
  idx::FileStatus status(const std::string& path) override { return real_->status(path); }
  std::vector<idx::DirectoryEntry> list(const std::string& directory) override { return real_->list(directory); }
  void make_directory(const std::string& path) override { real_->make_directory(path); }
  void rename(const std::string& from, const std::string& to) override { real_->rename(from, to); }
  void remove(const std::string& path) override { real_->remove(path); }
  void sync_directory(const std::string& path) override { real_->sync_directory(path); }

  int opened = 0;

 private:
  struct OwnFile final : idx::File {
    explicit OwnFile(std::unique_ptr<idx::File> file) : real(std::move(file)) {}
    std::size_t read(std::uint64_t at, std::span<std::byte> bytes) override { return real->read(at, bytes); }
    std::size_t write(std::uint64_t at, std::span<const std::byte> bytes) override { return real->write(at, bytes); }
    std::uint64_t size() override { return real->size(); }
    void sync() override { real->sync(); }
    bool try_lock() override { return real->try_lock(); }
    void close() override { real->close(); }
    std::unique_ptr<idx::File> real;
  };

  std::shared_ptr<idx::Storage> real_ = idx::posix_storage();
};

void write_steps(const Ranks& ranks) {
  const idx::Box box{{0, 0, 2 * ranks->rank()}, {6, 4, 2 * ranks->rank() + 2}};
  idx::Options options{.codec = idx::Codec::zip, .bits_per_block = 4, .partitions = 2, .merge = false};
  options.set("async", "on").set("placement=uniform");
  int commits = 0;
  idx::Writer writer("cxx.idx",
                     {.size = whole.size(),
                      .fields = {heat_field},
                      .geometry = geometry,
                      .existing = idx::OnExisting::replace,
                      .options = options,
                      .config = "options.toml",
                      .overrides = {"sync=off"},
                      .on_commit = [&](const std::string&, const idx::CommitReport& r) { commits += r.published; }},
                     ranks);
  writer.add_field({.name = "wind", .type = idx::scalar_type_of<std::int16_t>(), .components = 2});
  CHECK(writer.options().codec == idx::Codec::lz4 && writer.options().get("sync") == "off");
  for (const int number : {0, 10, 20}) {
    const idx::Box padded{{-1, -1, box.lo[2] - 1}, {7, 5, box.hi[2] + 1}};
    const std::vector<float> heat = heat_on({padded.lo, {1, 1, 1}, padded.size()}, number);
    idx::Step step = writer.begin_step(number, {.time = number / 4.0, .attributes = {{"solver", "rk4"}}});
    step.put("heat", box, heat, idx::with_ghosts(1));
    step.put("wind", box, wind_on(idx::lattice_in(box), number));
    CHECK(step.commit().step == number);
  }
  const std::vector<idx::CommitReport> reports = writer.wait();
  CHECK(reports.size() == 3 && reports[2].sample_bytes == 768 && reports[2].partitions == 2);
  CHECK(reports[2].generation == writer.steps().back().generation && reports[2].seconds.total > 0);
  CHECK(fails_with(idx::ErrorCode::already_exists, [&] { writer.begin_step(10).commit(); }));
  CHECK(writer.remove_steps(0, 5) == std::vector<std::int64_t>{0});
  writer.close();
  CHECK(commits == (ranks->rank() == 0 ? 3 : 0));
  CHECK(idx::merge_steps("cxx.idx", *ranks) == std::vector<std::int64_t>{10, 20});
}

void restart(const Ranks& ranks) {
  const idx::ParallelReader reader("cxx.idx", ranks);
  const idx::Lattice sparse = idx::lattice_in(whole, {2, 1, 3});
  std::vector<float> heat(sparse.volume());
  std::vector<std::int16_t> wind(2 * whole.volume());
  idx::ParallelRead read = reader.begin_read(reader.description().steps.back().number, {.allow_lossy = true});
  read.get_samples("heat", sparse, heat);
  read.get("wind", whole, wind);
  CHECK(read.perform().warnings.empty() && heat == heat_on(sparse, 20) && wind == wind_on(idx::lattice_in(whole), 20));
  CHECK(reader.dataset().verify(*ranks).damage.empty());
}

void ask(idx::Source& source) {
  const idx::Description description = source.describe();
  CHECK(description.box == whole && description.geometry == geometry && description.field("heat") == heat_field);
  CHECK(description.bits.finest_level() == 7 && description.step(10).time == 2.5 && description.step(10).merged);
  CHECK(geometry.position(0, 1) == 2.5 && idx::resolve_field(description, "mag(wind)").sample_bytes() == 8);
  const idx::StepSummary summary = source.describe_step(10, "");
  CHECK(summary.state == idx::StepState::online && summary.attributes.at("solver") == "rk4");
  CHECK(summary.field("heat")->value_or_magnitude.range == idx::Range{10, 831});

  idx::ReadRequest request{.field = "heat", .step = 10, .samples = idx::lattice_in(whole, description.bits.stride(5))};
  std::vector<float> heat(idx::result_bytes(description, request) / sizeof(float));
  const auto read = [&] { return source.read(request, std::as_writable_bytes(std::span(heat))); };
  CHECK(read().generation == summary.step.generation && heat == heat_on(request.samples, 10));
  request.generation = description.step(20).generation;
  CHECK(fails_with(idx::ErrorCode::stale, read));

  const idx::FindResult found = source.find({.field = "heat", .kind = idx::FindKind::above, .threshold = 840});
  CHECK(found.matches == std::vector<idx::Match>{{20, {5, 3, 3}, 841.0}} && !found.truncated);
  const idx::ProbeResult probed = source.probe({.field = "wind", .steps = {20}, .points = {{5, 2, 3}}});
  CHECK(idx::value_of(probed.field, probed.steps[0].data.data(), 1) == 26);
  CHECK(probed.steps[0].states[0] == idx::SampleState::complete);
  CHECK(idx::samples_along(description, {0.5, -0.75, 4}, {0.5, -0.75, 16}).size() == 4);
  const idx::Histogram histogram = source.histogram({.field = "heat", .step = 10, .bins = 2, .range = {{0, 512}}});
  CHECK(histogram.counts == std::vector<std::uint64_t>{24, 24} && histogram.above == 48);
  CHECK(source.watch({description.step(10)})->next()->committed == std::vector{description.step(20)});

  const idx::AxisSlice slice{.axis = 2, .index = 3};
  const idx::View view{
      .field = "heat", .step = 20, .camera = idx::default_camera(description, slice, 1), .slice = slice};
  const std::unique_ptr<idx::ViewStream> stream = source.open_view_stream();
  const std::uint64_t id = stream->update(view, {});
  CHECK(std::get<idx::ViewPlan>(stream->next()->content).bricks == idx::plan_view(description, view).bricks);
  int bricks = 0;
  for (auto event = stream->next(); !std::holds_alternative<idx::ViewDone>(event->content); event = stream->next()) {
    const auto& brick = std::get<idx::Brick>(event->content);
    const std::vector<float> wanted = heat_on(brick.samples, 20);
    const auto bytes = std::as_bytes(std::span(wanted));
    CHECK(event->view_id == id && brick.data == idx::Bytes(bytes.begin(), bytes.end()));
    ++bricks;
  }
  CHECK(bricks > 0);
}

void refine_alone() {
  const auto storage = std::make_shared<CountingStorage>();
  idx::Writer writer(
      "cxx_amr.idx",
      {.size = {4, 2, 1}, .fields = {{"density"}}, .storage = storage, .refinement_ratios = {{2, 2, 1}}});
  idx::Step step = writer.begin_step(0, {.resolution = idx::Resolution{.drop_levels = 0}});
  step.put("density", 0, {{0, 0, 0}, {2, 1, 1}}, std::vector<float>{1, 2});
  step.put("density", 1, {{2, 0, 0}, {4, 2, 1}}, std::vector<float>{3, 4, 5, 6});
  step.commit();
  writer.close();
  std::vector<float> values(8);
  idx::Dataset("cxx_amr.idx", {.storage = storage})
      .read({"density", 0, {.count = {4, 2, 1}}}, std::as_writable_bytes(std::span(values)));
  CHECK(values == std::vector<float>{1, 1, 3, 4, 1, 1, 5, 6} && storage->opened > 0);
  CHECK(idx::remove_steps("cxx_amr.idx", 0, 0).size() == 1);
}

void ask_files_and_server() {
  idx::Dataset files("cxx.idx", {.threads = 2, .cache = std::make_shared<idx::Cache>(1 << 20)});
  ask(files);
  idx::Client client(idx::ClientOptions{.connection_file = "server.json"});
  ask(*client.open("cxx.idx"));
  CHECK(!client.list().empty() && client.status().state == idx::ConnectionState::connected);
  CHECK(fails_with(idx::ErrorCode::not_found, [&] { client.open("absent.idx"); }));
  client.close();
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  {
    const Ranks ranks = idx::mpi_communicator(MPI_COMM_WORLD);
    write_steps(ranks);
    restart(ranks);
    if (ranks->rank() == 0) ask_files_and_server();
    if (ranks->rank() == 1) refine_alone();
  }
  CHECK(!idx::version().empty() && !idx::option_help().empty());
  CHECK(idx::configured_options("any.idx", {}, "options.toml").codec == idx::Codec::lz4);
  CHECK(idx::dry_run({.size = {8, 8, 8}, .ranks = {2, 1, 1}, .fields = {heat_field}}).sample_bytes == 2048);
  CHECK(idx::Template("V010101").hz_address({1, 0, 0}) == 16);
  return MPI_Finalize();
}
