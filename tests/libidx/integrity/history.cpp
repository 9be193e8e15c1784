#include "history.hpp"

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "format/header.hpp"

namespace idx::test {
namespace {

constexpr int version_unit = 4096;

std::set<std::string> names_in(Storage& storage, const std::string& directory) {
  std::set<std::string> names;
  if (storage.status(directory).kind == FileKind::absent) return names;
  for (const DirectoryEntry& entry : storage.list(directory)) names.insert(entry.name);
  return names;
}

Change commit_change(std::string name, const History& before, std::int64_t step, const Writing& writing,
                     OnExisting existing = OnExisting::append) {
  History after = existing == OnExisting::replace ? History{} : before;
  after[step] = writing;
  return {std::move(name), before, after, existing,
          [=](Writer& writer, const Communicator& ranks) { commit(writer, step, writing, ranks); }};
}

}  // namespace

std::vector<std::string> commit_settings() { return {"codec=none"}; }

std::vector<std::string> format_settings() { return {"codec=none", "codec=zip layout=hz"}; }

std::vector<std::string> unmerged_settings() {
  const std::string common = "partitions=4 merge=off bits_per_block=6 blocks_per_file=2 ";
  return {common + "index=hybrid", common + "index=global codec=lz4", common + "index=local"};
}

WriterSetup small_setup(const std::string& settings, OnExisting existing, StoragePointer storage) {
  WriterSetup setup{.size = grid.hi,
                    .fields = {{"u"}, {"v"}},
                    .existing = existing,
                    .options = {.bits_per_block = 7, .blocks_per_file = 4},
                    .storage = std::move(storage)};
  std::istringstream words(settings);
  for (std::string word; words >> word;) setup.options.set(word);
  return setup;
}

std::vector<float> samples_of(char field, int version, const Box& box) {
  std::vector<float> values;
  for (auto z = box.lo[2]; z < box.hi[2]; ++z) {
    for (auto y = box.lo[1]; y < box.hi[1]; ++y) {
      for (auto x = box.lo[0]; x < box.hi[0]; ++x) {
        const std::int64_t place = (z * grid.hi[1] + y) * grid.hi[0] + x;
        values.push_back(static_cast<float>(version * version_unit + 1 + (field - 'u') * grid.volume() + place));
      }
    }
  }
  return values;
}

void commit(Writer& writer, std::int64_t step, const Writing& writing, const Communicator& ranks) {
  Box slab = grid;
  slab.lo[0] = grid.hi[0] * ranks.rank() / ranks.size();
  slab.hi[0] = grid.hi[0] * (ranks.rank() + 1) / ranks.size();
  if (writing.fields.find('w') != std::string::npos) writer.add_field({"w"});
  Step output = writer.begin_step(step, {.time = 0.5 * writing.version, .overwrite = true});
  for (const char field : writing.fields) output.put({field}, slab, samples_of(field, writing.version, slab));
  output.commit();
}

void write_history(const std::string& path, const WriterSetup& setup, const History& history) {
  if (history.empty()) return;
  Writer writer(path, setup);
  for (const auto& [step, writing] : history) commit(writer, step, writing);
}

int read_version(Dataset& dataset, std::int64_t step, char field) {
  std::vector<float> values(grid.volume());
  dataset.read({{field}, step, lattice_in(grid)}, std::as_writable_bytes(std::span(values)));
  const int version = static_cast<int>(values.front()) / version_unit;
  require(values == samples_of(field, version), "step " + std::to_string(step) + " has wrong samples");
  return version;
}

History read_history(const std::string& path, const StoragePointer& storage) {
  History history;
  if (storage->status(path).kind == FileKind::absent) return history;
  Dataset dataset(path, {.storage = storage});
  for (const StepEntry& step : dataset.describe().steps) {
    const StepSummary summary = dataset.describe_step(step.number, "");
    if (summary.state != StepState::online) throw Error(ErrorCode::damaged, summary.problem);
    Writing writing{static_cast<int>(2 * step.time.value()), ""};
    for (const FieldSummary& field : summary.fields) {
      require(read_version(dataset, step.number, field.name[0]) == writing.version, "a step mixes two writings");
      writing.fields += field.name;
    }
    require(history.emplace(step.number, writing).second, "a step is listed twice");
  }
  const VerifyReport report = dataset.verify(*single_process());
  require(report.damage.empty(), report.damage.empty() ? "" : report.damage.front());
  return history;
}

std::string to_string(const History& history) {
  std::string text;
  for (const auto& [step, writing] : history) {
    text += "[" + std::to_string(step) + ": " + writing.fields + " " + std::to_string(writing.version) + "]";
  }
  return text;
}

void check_tidy(const std::string& path, const StoragePointer& storage) {
  std::set<std::string> names = names_in(*storage, std::filesystem::path(path).replace_extension());
  names.merge(names_in(*storage, std::filesystem::path(path).parent_path()));
  for (const char* name : {"run.idx", "run", "catalogue.libidx", "header.libidx", "lock.libidx"}) names.erase(name);
  if (storage->status(path).kind != FileKind::absent) {
    std::vector<std::int64_t> numbers;
    for (const StepEntry& step : Dataset(path, {.storage = storage}).describe().steps) {
      const std::string digits = std::to_string(step.number);
      const std::string name = "time" + std::string(9 - digits.size(), '0') + digits;
      require(names.erase(name) == 1, name + " is not there");
      if (step.merged) numbers.push_back(step.number);
    }
    require(read_header(*storage, path).steps.value_or(std::vector<std::int64_t>{}) == numbers,
            "the header lists other steps than the catalogue");
  }
  require(names.empty(), names.empty() ? "" : *names.begin() + " was left behind");
}

void require(bool condition, const std::string& problem) {
  if (!condition) throw Error(ErrorCode::internal, problem);
}

Change replaced_step() { return commit_change("replaced step", {{0, {1}}, {1, {2}}}, 1, {9}); }

std::vector<Change> all_changes() {
  const History two{{0, {1}}, {1, {2}}};
  return {commit_change("first step", {}, 1, {9}),
          commit_change("new step", two, 2, {9}),
          replaced_step(),
          commit_change("added field", two, 1, {9, "uw"}),
          commit_change("replaced dataset", two, 1, {9, "uw"}, OnExisting::replace),
          {.name = "removed steps",
           .before = {{0, {1}}, {1, {2}}, {2, {3}}},
           .after = {{0, {1}}},
           .apply = [](Writer& writer, const Communicator& /*ranks*/) { writer.remove_steps(1, 2); }}};
}

std::string read_file(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

void write_file(const std::string& path, const std::string& content) {
  // Some file systems wait for the disk when a file is cut to nothing and written again.
  std::filesystem::remove(path);
  require(static_cast<bool>(std::ofstream(path, std::ios::binary) << content), "cannot write " + path);
}

}  // namespace idx::test
