#include "scene.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "idx/dataset.hpp"

namespace idx::test {
namespace {

namespace fs = std::filesystem;

std::mutex problem_mutex;
std::string first_problem;

Bytes read_all(const std::string& path, std::int64_t step) {
  Dataset dataset(path);
  const Description description = dataset.describe();
  const ReadRequest request{"f", step, lattice_in(description.box), OnMissing::coarser};
  Bytes bytes(result_bytes(description, request));
  dataset.read(request, bytes);
  return bytes;
}

/// Three steps, of which the last has other patches, so that it needs a plan of its own.
std::vector<CommitReport> write_in_mode(Scene& scene, const std::string& mode, const std::function<void()>& committed) {
  if (mode == "amr") scene.setup.refinement_ratios = {{2, 2, 2}};
  if (mode != "amr" && mode != "partial") {
    for (const QString& setting : QString::fromStdString(mode).split(' '))
      scene.setup.options.set(setting.toStdString());
  }
  Writer writer = scene.open();
  std::vector<CommitReport> reports;
  for (int number = 0; number < 3; ++number) {
    Step step = writer.begin_step(number, {.partial = mode == "partial"});
    const Box box = scene.slab(number < 2 ? 2 : 0);
    std::vector<float> values = Scene::values_in(lattice_in(box), number);
    const Box coarse{{}, {scene.setup.size[0] / 2, scene.setup.size[1] / 2, scene.setup.size[2] / 2}};
    std::vector<float> below = Scene::values_in(lattice_in(coarse), 10 + number);
    if (mode == "amr" && scene.ranks->rank() == 1) step.put("f", 0, coarse, below);
    if ((mode != "amr" && mode != "partial") || scene.ranks->rank() != 1) step.put("f", box, values);
    if (const CommitReport report = step.commit(); report.published) reports.push_back(report);
    std::ranges::fill(values, -1.0F);
    std::ranges::fill(below, -1.0F);
  }
  committed();
  for (const CommitReport& report : writer.close()) reports.push_back(report);
  return reports;
}

}  // namespace

void start_mpi(int& argc, char**& argv) {
  const std::map<std::string, int> levels{{"single", MPI_THREAD_SINGLE},
                                          {"funneled", MPI_THREAD_FUNNELED},
                                          {"serialized", MPI_THREAD_SERIALIZED},
                                          {"", MPI_THREAD_MULTIPLE}};
  const int wanted = levels.at(qEnvironmentVariable("IDX_TEST_THREADS").toStdString());
  int provided = 0;
  MPI_Init_thread(&argc, &argv, wanted, &provided);
  if (provided != wanted) qFatal("MPI gives the thread level %d, and not %d", provided, wanted);
  if (world_rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr) std::abort();
}

ThreadLevel thread_level() {
  static const ThreadLevel level = mpi_communicator(MPI_COMM_SELF)->thread_level();
  return level;
}

void expect(bool holds, const std::string& what) {
  const std::scoped_lock lock(problem_mutex);
  if (!holds && first_problem.empty()) first_problem = "expected " + what;
}

void expect_error(ErrorCode code, const std::string& text, const std::function<void()>& work) {
  const std::string problem = mismatch(error_of(work), code, text);
  expect(problem.empty(), "the error '" + text + "', but " + problem);
}

bool eventually(const std::function<bool()>& holds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

bool writes_blocks(const Operation& operation) {
  return operation.kind == Operation::Kind::write && operation.path.ends_with(".bin");
}

Scene::Scene(const SharedDirectory& directory, std::shared_ptr<Communicator> communicator)
    : root(directory / ""),
      path(directory / "run.idx"),
      ranks(std::move(communicator)),
      setup{.size = {32, 32, 48},
            .fields = {{"f"}},
            .options = {.bits_per_block = 9, .blocks_per_file = 8, .memory_limit = 32 << 10},
            .storage = storage} {}

Box Scene::slab(int axis) const {
  Box box{{}, setup.size};
  box.lo[axis] = setup.size[axis] * ranks->rank() / ranks->size();
  box.hi[axis] = setup.size[axis] * (ranks->rank() + 1) / ranks->size();
  return box;
}

float Scene::value_at(const Index3& position, std::int64_t salt) {
  return static_cast<float>(position[0] + 64 * position[1] + 4096 * position[2] + 300'000 * (salt % 50));
}

std::vector<float> Scene::values_in(const Lattice& samples, std::int64_t salt) {
  std::vector<float> values;
  for (Index3 at{}; at[2] < samples.count[2]; ++at[2]) {
    for (at[1] = 0; at[1] < samples.count[1]; ++at[1]) {
      for (at[0] = 0; at[0] < samples.count[0]; ++at[0]) {
        Index3 position = samples.first;
        for (int axis = 0; axis < 3; ++axis) position[axis] += at[axis] * samples.stride[axis];
        values.push_back(value_at(position, salt));
      }
    }
  }
  return values;
}

CommitReport Scene::commit(Writer& writer, std::int64_t number, std::optional<std::int64_t> salt, int axis) const {
  std::vector<float> array = values_in(lattice_in(slab(axis)), salt.value_or(number));
  Step step = writer.begin_step(number, {.overwrite = salt.has_value()});
  step.put("f", slab(axis), array);
  CommitReport report = step.commit();
  std::ranges::fill(array, -1.0F);
  return report;
}

std::vector<std::int64_t> Scene::published() const {
  std::vector<std::int64_t> numbers;
  if (!fs::exists(path)) return numbers;
  for (const StepEntry& step : Dataset(path).describe().steps) numbers.push_back(step.number);
  return numbers;
}

void Scene::expect_values(std::int64_t step, std::int64_t salt) const {
  const std::vector<float> wanted = values_in(lattice_in({{}, setup.size}), salt);
  std::string problem;
  const auto error = error_of([&] {
    if (!std::ranges::equal(read_all(path, step), std::as_bytes(std::span(wanted)))) problem = "they differ";
  });
  if (error) problem = error->what();
  expect(problem.empty(), "the values of step " + std::to_string(step) + ", but " + problem);
}

void Scene::on_first_rank(const std::function<void()>& work) const {
  ranks->minimum(0);
  all_or_none(*ranks, [&] {
    if (ranks->rank() == 0) work();
  });
}

void Scene::expect_steps(const std::vector<std::int64_t>& steps) const {
  on_first_rank([&] {
    expect(published() == steps, std::to_string(steps.size()) + " steps, not " + std::to_string(published().size()));
    if (!fs::exists(path)) return;
    const auto directories = std::ranges::count_if(fs::directory_iterator(root + "run"),
                                                   [](const auto& entry) { return entry.is_directory(); });
    expect(directories == std::ssize(steps), "a directory for each step, and no other");
    for (const std::string& damage : Dataset(path).verify(*single_process()).damage) expect(false, "no " + damage);
  });
}

void Scene::add_targets(int count) {
  for (int i = 0; i < count; ++i) setup.options.targets.push_back(root + "target" + std::to_string(i));
  on_first_rank([&] {
    for (const std::string& target : setup.options.targets) fs::create_directory(target);
  });
}

void Scene::expect_no_strays() const {
  on_first_rank([&] {
    std::set<fs::path> linked;
    if (fs::exists(root + "run")) {
      for (const auto& entry : fs::recursive_directory_iterator(root + "run")) {
        if (entry.is_symlink()) linked.insert(fs::read_symlink(entry));
      }
    }
    const auto steps = std::ssize(published());
    for (const std::string& target : setup.options.targets) {
      expect(std::distance(fs::directory_iterator(target), {}) == steps, "a directory for each step in " + target);
      for (const auto& entry : fs::recursive_directory_iterator(target)) {
        if (entry.is_directory() || entry.path().filename() == "owner.libidx") continue;
        expect(linked.erase(entry.path()) == 1, "a link to " + entry.path().string());
      }
    }
    expect(linked.empty(), "no link that leads nowhere");
  });
}

std::string in_scene(int ranks, const std::function<void(Scene&)>& work) {
  const SharedDirectory directory;
  first_problem.clear();
  return on_ranks(ranks, [&](const std::shared_ptr<Communicator>& communicator) {
    Scene scene(directory, communicator);
    work(scene);
    return first_problem;
  });
}

Gate::Gate(FaultyStorage& storage, const std::function<bool(const Operation&)>& holds_back) {
  storage.set_hook([open = open_, holds_back](const Operation& operation) {
    if (holds_back(operation) && !eventually([&] { return open->load(); }))
      throw Error(ErrorCode::io, "the gate was never opened");
  });
}

void Gate::open_soon() {
  opener_ = std::async(std::launch::async, [open = open_] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    *open = true;
  });
}

std::string same_in_every_mode(int ranks, const std::function<std::function<void()>(Scene&)>& change) {
  for (const std::string mode :
       {"codec=lz4", "codec=zfp:tolerance=100", "codec=zfp:rate=12 bits_per_block=12 memory_limit=1MiB",
        "restructure=default memory_limit=1MiB", "aggregators=3 blocks_per_file=128", "partitions=4",
        "partitions=2 index=global", "partitions=4 index=local", "partitions=2 merge=off aggregators=1",
        "drop_levels=3 keep_above=150000", "amr", "partial"}) {
    std::string problem = in_scene(ranks, [&](Scene& scene) {
      Scene plain = scene;
      plain.path = scene.root + "plain.idx";
      const std::vector<CommitReport> wanted = write_in_mode(plain, mode, [] {});
      std::vector<CommitReport> found = write_in_mode(scene, mode, change(scene));
      const Options& options = scene.setup.options;
      if (options.async && !options.targets.empty() && thread_level() != ThreadLevel::multiple) {
        const auto of_limits = [](const std::string& text) { return text.find("across ranks") != std::string::npos; };
        expect(std::erase_if(found.at(0).warnings, of_limits) == 1, "a warning that the limits do not hold");
      }
      const auto figures = [](const CommitReport& report) {
        return std::tie(report.step, report.published, report.stored_bytes, report.files, report.message_bytes,
                        report.largest_errors, report.storage_efficiency, report.warnings);
      };
      expect(wanted.size() == 3 && std::ranges::equal(found, wanted, {}, figures, figures), "the same reports");
      const int step = scene.ranks->rank() % 3;
      expect(read_all(scene.path, step) == read_all(plain.path, step), "the same samples");
      scene.expect_steps({0, 1, 2});
      scene.expect_no_strays();
    });
    if (!problem.empty()) return problem.append(", under ").append(mode);
  }
  return "";
}

}  // namespace idx::test
