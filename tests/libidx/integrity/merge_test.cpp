// Failures, power cuts and readers, placed at every storage operation of a merge.

#include <algorithm>
#include <random>
#include <set>

#include "disks.hpp"
#include "format/layout.hpp"
#include "format/partition.hpp"
#include "storage/files.hpp"

using namespace idx;
using namespace idx::test;

namespace {

constexpr const char* path = "/project/output/run.idx";
constexpr const char* step_directory = "/project/output/run/time000000001";
constexpr int version = 2;
constexpr int partition_digits = 2;
constexpr int random_cuts = 4;

History history() { return {{1, {version}}}; }

Disk unmerged_disk(const std::string& settings) {
  auto disk = std::make_shared<MemoryStorage>();
  write_history(path, small_setup(settings, OnExisting::append, disk), history());
  return disk;
}

void merge(const StoragePointer& storage) { merge_steps(path, *single_process(), storage); }

std::set<std::string> step_files(const Disk& disk) {
  std::set<std::string> names;
  for (const DirectoryEntry& entry : disk->list(step_directory)) names.insert(entry.name);
  return names;
}

/// Reads as other programs do: by the header alone, with zeros for whatever is absent.
void check_plain_read(const std::string& header, const Box& box, const Disk& disk) {
  Dataset dataset(header, {.storage = disk});
  for (const StepEntry& step : dataset.describe().steps) {
    std::vector<float> values(box.volume());
    dataset.read({"v", step.number, lattice_in({{}, box.size()}), OnMissing::fill},
                 std::as_writable_bytes(std::span(values)));
    require(values == samples_of('v', version, box), "other programs misread " + header);
  }
}

void check_other_readers(const Disk& disk) {
  Header header = read_header(*disk, path);
  for (int p = 0; p < 1 << partition_digits; ++p) {
    const std::string own = step_directory + ("/" + partition_prefix(p)) + std::string(partition_header_name);
    if (disk->status(own).kind != FileKind::absent)
      check_plain_read(own, partition_box(header, partition_digits, p), disk);
  }
  if (header.steps.value_or(std::vector<std::int64_t>{}).empty()) return;
  header.extension.reset();
  const std::string text = header_text(header);
  const std::string plain = "/project/output/plain.idx";
  write_new_file(*disk, plain, std::as_bytes(std::span(text)), /*sync=*/false);
  check_plain_read(plain, grid, disk);
  disk->remove(plain);
}

/// What an undisturbed merge leaves.
struct Outcome {
  std::set<std::string> files;
  std::uint64_t stored_bytes = 0;
  bool merged = false;

  explicit Outcome(const Disk& disk) : files(step_files(disk)) {
    Dataset dataset(path, {.storage = disk});
    stored_bytes = dataset.stored_bytes(1);
    merged = dataset.describe().step(1).merged;
  }
  bool operator==(const Outcome&) const = default;
};

Outcome outcome_of_merge(const Disk& start) {
  const Disk disk = copy_of(start);
  merge(disk);
  for (const std::string& name : step_files(disk)) {
    require(!name.starts_with('p') || name.find("ranges") != std::string::npos, name + " was left behind");
  }
  require(Outcome(disk).merged, "the step does not count as merged");
  return Outcome(disk);
}

void check_survivor(const Disk& disk, const Outcome& outcome) {
  require(read_history(path, disk) == history(), "the step is lost");
  check_other_readers(disk);
  merge(disk);
  require(read_history(path, disk) == history(), "the second merge lost the step");
  check_other_readers(disk);
  check_tidy(path, disk);
  require(Outcome(disk) == outcome, "the second merge ends otherwise than an undisturbed one");
}

void cut_power_everywhere(const Disk& disk) {
  std::mt19937 random(3);
  const Outcome outcome = outcome_of_merge(disk);
  at_each_change(disk, merge, [&] {
    check_survivor(disk->after_power_cut([] { return false; }), outcome);
    check_survivor(copy_of(disk), outcome);
    for (int i = 0; i < random_cuts; ++i)
      check_survivor(disk->after_power_cut([&] { return random() % 2 == 0; }), outcome);
  });
  const Disk synced = disk->after_power_cut([] { return false; });
  check_tidy(path, synced);
  require(Outcome(synced) == outcome, "the merge was not synced");
}

void fail_everywhere(const Disk& start) {
  std::mt19937 random(4);
  const Outcome outcome = outcome_of_merge(start);
  for (const auto& [fault, lasting] : {std::pair{Fault::io_error, false}, std::pair{Fault::short_write, true}}) {
    for (std::int64_t after = 0;; ++after) {
      const Disk disk = copy_of(start);
      const auto storage = std::make_shared<FaultyStorage>(disk);
      Failure failure{fault, after, lasting};
      storage->set_hook(std::ref(failure));
      const auto error = error_of([&] { merge(storage); });
      if (failure.struck.empty()) {
        require(!error && after > 0, "the merge fails by itself");
        break;
      }
      const auto problem = error_of([&] {
        require(!error || error->code() == ErrorCode::io, error ? error->what() : "");
        if (!error) require(Outcome(disk) == outcome, "the failure went unnoticed");
        // What the failed merge did not sync is still at risk.
        check_survivor(after % 3 == 0 ? disk->after_power_cut([&] { return random() % 2 == 0; }) : disk, outcome);
      });
      if (problem) throw problem->in("after a failed " + failure.struck);
    }
  }
}

void check_read(Dataset& dataset) { require(read_version(dataset, 1, 'u') == version, "another writing was read"); }

void check_brick(Dataset& dataset, const Box& box) {
  const Brick brick = dataset.read_brick("v", 1, 0, lattice_in(box));
  require(brick.state == BrickState::complete, brick.problem);
  require(std::ranges::equal(brick.data, std::as_bytes(std::span<const float>(samples_of('v', version, box)))),
          "a brick has wrong samples");
}

void check_verify(Dataset& dataset, std::int64_t blocks) {
  const VerifyReport report = dataset.verify(*single_process());
  require(report.damage.empty(), report.damage.empty() ? "" : report.damage.front());
  require(report.blocks == blocks || !report.warnings.empty(), "verify miscounts the blocks");
}

/// A view keeps its step open, with the files that it has met. Each of these has met only one corner's.
void read_between_writes(const Disk& disk) {
  std::vector<std::unique_ptr<Dataset>> views;
  Dataset watcher(path, {.cache_bytes = 0, .storage = disk});
  at_each_change(disk, merge, [&] {
    check_read(watcher);
    check_brick(watcher, grid);
    views.push_back(std::make_unique<Dataset>(path, DatasetOptions{.storage = disk}));
    check_brick(*views.back(), {{1, 1, 1}, {2, 2, 2}});
  });
  for (const auto& view : views) check_brick(*view, grid);
  require(watcher.describe().step(1).merged, "an open reader missed the merge");
}

/// A whole merge happens before one of the reader's operations.
void merge_between_reads(const Disk& start) {
  const std::int64_t blocks = Dataset(path, {.storage = start}).verify(*single_process()).blocks;
  const std::vector<std::function<void(Dataset&)>> readers{check_read,
                                                           [](Dataset& dataset) { check_brick(dataset, grid); },
                                                           [&](Dataset& dataset) { check_verify(dataset, blocks); }};
  for (const auto& read : readers) {
    for (int reads = 0, done = 1; done >= reads; ++reads) {
      const Disk disk = copy_of(start);
      const auto storage = std::make_shared<FaultyStorage>(disk);
      done = 0;
      storage->set_hook([&](const Operation& /*operation*/) {
        if (done++ == reads) merge(disk);
      });
      Dataset dataset(path, {.storage = storage});
      read(dataset);
    }
  }
}

void for_each_index(void (*check)(const Disk&)) {
  for (const std::string& settings : unmerged_settings()) {
    if (const auto error = error_of([&] { check(unmerged_disk(settings)); })) throw error->in(settings);
  }
}

}  // namespace

class MergeTest : public QObject {
  Q_OBJECT

 private slots:
  void a_power_cut_loses_nothing() { IDX_VERIFY_NO_ERROR(for_each_index(cut_power_everywhere)); }
  void nor_does_a_failure() { IDX_VERIFY_NO_ERROR(for_each_index(fail_everywhere)); }
  void a_reader_is_exact_at_every_write() { IDX_VERIFY_NO_ERROR(for_each_index(read_between_writes)); }
  void a_reader_is_exact_whenever_it_is_overtaken() { IDX_VERIFY_NO_ERROR(for_each_index(merge_between_reads)); }

  void an_unmerged_step_outlives_the_catalogue() {
    for (const std::string& settings : unmerged_settings()) {
      const Disk disk = unmerged_disk(settings);
      const Outcome outcome = outcome_of_merge(disk);
      disk->remove("/project/output/run/catalogue.libidx");
      const Writer mender(path, small_setup(settings, OnExisting::append, disk));
      QVERIFY(!Dataset(path, {.storage = disk}).describe().step(1).merged);
      IDX_VERIFY_NO_ERROR(check_survivor(disk, outcome));
    }
  }
};

QTEST_APPLESS_MAIN(MergeTest)
#include "merge_test.moc"
