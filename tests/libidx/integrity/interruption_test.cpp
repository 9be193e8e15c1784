// Power cuts and readers, placed at every storage operation of a change.

#include <random>

#include "disks.hpp"

using namespace idx;
using namespace idx::test;

namespace {

constexpr const char* path = "/project/output/run.idx";
constexpr int random_cuts = 6;

Disk disk_before(const Change& change, const std::string& settings) {
  auto disk = std::make_shared<MemoryStorage>();
  write_history(path, small_setup(settings, OnExisting::append, disk), change.before);
  return disk;
}

void apply(const Change& change, const std::string& settings, const StoragePointer& storage) {
  Writer writer(path, small_setup(settings, change.existing, storage));
  change.apply(writer, *single_process());
}

/// Makes the change as a process that dies after `operations` changes to the disk. False if it lived to the end.
bool apply_and_die(const Change& change, const std::string& settings, const Disk& disk, int operations) {
  const auto storage = std::make_shared<FaultyStorage>(disk);
  storage->set_hook([&](const Operation& operation) {
    if (changes_disk(operation)) --operations;
    if (operations < 0) throw Error(ErrorCode::io, "dead");
  });
  error_of([&] { apply(change, settings, storage); });
  return operations < 0;
}

History whole_or_absent(const Change& change, const Disk& disk) {
  History found = read_history(path, disk);
  require(found == change.before || found == change.after, "the dataset holds " + to_string(found));
  return found;
}

void check_survivor(const Change& change, const std::string& settings, const Disk& disk) {
  const History found = whole_or_absent(change, disk);
  const Writer next(path, small_setup(settings, OnExisting::append, disk));
  require(read_history(path, disk) == found, "the next writer changed the steps");
  check_tidy(path, disk);
}

void cut_power_everywhere(const Change& change, const std::string& settings) {
  std::mt19937 random(1);
  const auto coin = [&] { return random() % 2 == 0; };
  const Disk disk = disk_before(change, settings);
  const auto cut = [&] {
    check_survivor(change, settings, disk->after_power_cut([] { return false; }));
    check_survivor(change, settings, copy_of(disk));
    for (int i = 0; i < random_cuts; ++i) check_survivor(change, settings, disk->after_power_cut(coin));
  };
  at_each_change(disk, [&](const StoragePointer& storage) { apply(change, settings, storage); }, cut);
  cut();
  require(read_history(path, disk->after_power_cut([] { return false; })) == change.after, "the change was not synced");
}

/// The first writer's unsynced changes are still at risk while the second one tidies up.
void cut_power_during_recovery(const Change& change, const std::string& settings) {
  std::mt19937 random(2);
  const auto coin = [&] { return random() % 2 == 0; };
  const Disk start = disk_before(change, settings);
  for (int operations = 0;; ++operations) {
    const Disk disk = copy_of(start);
    if (!apply_and_die(change, settings, disk, operations)) return;
    at_each_change(
        disk, [&](const StoragePointer& storage) { Writer(path, small_setup(settings, OnExisting::append, storage)); },
        [&] { check_survivor(change, settings, disk->after_power_cut(coin)); });
  }
}

void check_read_of_step_1(const Change& change, const std::function<int()>& read) {
  int version = 0;
  if (const auto error = error_of([&] { version = read(); })) {
    const bool may_be_absent = !change.before.contains(1) || !change.after.contains(1);
    return require(may_be_absent && error->code() == ErrorCode::not_found, error->what());
  }
  const auto has = [&](const History& history) { return history.contains(1) && history.at(1).version == version; };
  require(has(change.before) || has(change.after), "an unknown writing was read");
}

void read_between_writes(const Change& change, const std::string& settings) {
  const Disk disk = disk_before(change, settings);
  std::optional<Dataset> watcher;
  const auto look = [&] {
    if (disk->status(path).kind == FileKind::absent) return;
    if (!watcher) watcher.emplace(path, DatasetOptions{.storage = disk});
    check_read_of_step_1(change, [&] { return read_version(*watcher, 1, 'u'); });
  };
  at_each_change(disk, [&](const StoragePointer& storage) { apply(change, settings, storage); }, look);
  look();
  require(watcher->describe() == Dataset(path, {.storage = disk}).describe(), "an open reader missed the change");
}

/// Before one of the reader's operations the writer gets part of the way, and a few later another one tidies up.
void write_between_reads(const Change& change, const std::string& settings) {
  // Only a step that is moved away can slip from under a reader.
  if (!change.before.contains(1) || (change.after.contains(1) && change.after.at(1) == change.before.at(1))) return;
  const Disk start = disk_before(change, settings);
  bool died = true;
  for (int writes = 0; died; ++writes) {
    for (int reads = 0, done = 1; done >= reads; ++reads) {
      const Disk disk = copy_of(start);
      const auto storage = std::make_shared<FaultyStorage>(disk);
      done = 0;
      storage->set_hook([&](const Operation& /*operation*/) {
        if (done == reads) died = apply_and_die(change, settings, disk, writes);
        if (done == reads + 1 + writes % 3) Writer(path, small_setup(settings, OnExisting::append, disk));
        ++done;
      });
      check_read_of_step_1(change, [&] {
        Dataset dataset(path, {.storage = storage});
        return read_version(dataset, 1, 'u');
      });
    }
  }
}

void for_each_change(void (*check)(const Change&, const std::string&)) {
  for (const std::string& settings : commit_settings()) {
    for (const Change& change : all_changes()) {
      if (const auto error = error_of([&] { check(change, settings); })) throw error->in(change.name).in(settings);
    }
  }
}

}  // namespace

class InterruptionTest : public QObject {
  Q_OBJECT

 private slots:
  void a_power_cut_leaves_a_change_whole_or_absent() { IDX_VERIFY_NO_ERROR(for_each_change(cut_power_everywhere)); }
  void so_does_one_while_tidying_up() { IDX_VERIFY_NO_ERROR(for_each_change(cut_power_during_recovery)); }

  void so_does_one_in_a_commit_of_partitions() {
    for (const char* settings : {"partitions=2", "partitions=2 index=global", "partitions=2 index=local"}) {
      IDX_VERIFY_NO_ERROR(cut_power_everywhere(replaced_step(), settings));
      IDX_VERIFY_NO_ERROR(read_between_writes(replaced_step(), settings));
    }
  }

  void without_syncs_a_power_cut_does_harm() {
    QVERIFY(error_of([] { cut_power_everywhere(all_changes().front(), "sync=off"); }));
  }

  void a_reader_sees_one_writing_at_every_write() { IDX_VERIFY_NO_ERROR(for_each_change(read_between_writes)); }
  void a_reader_sees_one_writing_whenever_it_is_overtaken() {
    IDX_VERIFY_NO_ERROR(for_each_change(write_between_reads));
  }
};

QTEST_APPLESS_MAIN(InterruptionTest)
#include "interruption_test.moc"
