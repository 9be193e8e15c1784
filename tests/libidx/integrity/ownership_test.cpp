// One writer at a time, which touches nothing but its own dataset.

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "history.hpp"

using namespace idx;
using namespace idx::test;
namespace fs = std::filesystem;

namespace {

History two_steps() { return {{0, {1}}, {1, {2}}}; }

/// As on a file system whose locks do not cross nodes. `hook` also sees each operation.
StoragePointer without_locks(const FaultyStorage::Hook& hook = [](Operation&) {}) {
  auto storage = std::make_shared<FaultyStorage>();
  storage->set_hook([hook](Operation& operation) {
    operation.skip = operation.kind == Operation::Kind::lock;
    hook(operation);
  });
  return storage;
}

/// A second writer arrives before the first one's operation number `arrival`. False if there are not that many.
bool take_over(const Change& change, const std::string& settings, int arrival) {
  const Scene scene;
  write_history(scene.path, small_setup(settings), change.before);
  std::optional<Writer> second;
  int operations = std::numeric_limits<int>::min();
  const auto storage = without_locks([&](Operation& /*operation*/) {
    if (operations++ == arrival) second.emplace(scene.path, small_setup(settings, OnExisting::append, without_locks()));
  });
  Writer first(scene.path, small_setup(settings, change.existing, storage));
  operations = 0;
  const auto error = error_of([&] { change.apply(first, *single_process()); });
  operations = std::numeric_limits<int>::min();
  if (!second) return false;

  const auto refusal = error_of([&] { commit(first, 5, {5}); });
  require(mismatch(refusal, ErrorCode::busy, "another writer").empty(), "the first writer was not stopped");
  commit(*second, 7, {7});
  History found = read_history(scene.path);
  require(found.erase(7) == 1, "the second writer's step is lost");
  require(found == change.after || (error && found == change.before), "the dataset holds " + to_string(found));
  return true;
}

struct stat status_of(const std::string& path) {
  struct stat status{};
  require(::stat(path.c_str(), &status) == 0, "cannot examine " + path);
  return status;
}

/// A group other than the process's own if it may choose one.
gid_t other_group() {
  if (::geteuid() == 0) return ::getegid() + 1;
  std::vector<gid_t> groups(::getgroups(0, nullptr));
  groups.resize(::getgroups(static_cast<int>(groups.size()), groups.data()));
  std::erase(groups, ::getegid());
  return groups.empty() ? ::getegid() : groups.front();
}

}  // namespace

class OwnershipTest : public QObject {
  Q_OBJECT

 private slots:
  void a_second_writer_is_refused() {
    const Scene scene;
    {
      Writer first(scene.path, small_setup());
      IDX_VERIFY_ERROR(busy, "another writer has " + scene.path, Writer(scene.path, small_setup()));
      commit(first, 0, {1});
      IDX_VERIFY_ERROR(busy, "another writer", Writer(scene.path, small_setup("", OnExisting::replace)));
      IDX_VERIFY_ERROR(busy, "another writer", remove_steps(scene.path, 0, 0));
      commit(first, 1, {2});
    }
    write_history(scene.path, small_setup(), {{2, {3}}});
    IDX_COMPARE_HISTORY(scene.path, {{0, {1}}, {1, {2}}, {2, {3}}});
  }

  void without_locks_the_later_writer_wins_at_any_moment() {
    for (const std::string& settings : commit_settings()) {
      for (const Change& change : all_changes()) {
        bool arrived = true;
        for (int arrival = 0; arrived; ++arrival) {
          const auto error = error_of([&] { arrived = take_over(change, settings, arrival); });
          QVERIFY2(!error, error ? error->in(change.name + ", operation " + std::to_string(arrival)).what() : "");
          QVERIFY(arrived || arrival > 0);
        }
      }
    }
  }

  void a_writer_that_fails_to_open_holds_no_lock() {
    for (int after = 0;; ++after) {
      const Scene scene;
      write_history(scene.path, small_setup(), two_steps());
      const auto storage = std::make_shared<FaultyStorage>();
      Failure failure{.after = after};
      storage->set_hook(std::ref(failure));
      const auto error = error_of([&] {
        const Writer writer(scene.path, small_setup("", OnExisting::replace, storage));
        storage->set_hook({});
      });
      const bool struck = !failure.struck.empty();
      QVERIFY2(struck == (error && error->code() == ErrorCode::io), failure.struck.c_str());
      write_history(scene.path, small_setup(), {{2, {3}}});
      IDX_COMPARE_HISTORY(scene.path, {{0, {1}}, {1, {2}}, {2, {3}}});
      if (!struck) return;
    }
  }

  void creating_over_a_dataset_must_be_asked_for() {
    const Scene scene;
    write_history(scene.path, small_setup(), two_steps());
    IDX_VERIFY_ERROR(already_exists, "ask to overwrite", Writer(scene.path, small_setup("", OnExisting::error)));
    IDX_VERIFY_ERROR(already_exists, "has step 1", Writer(scene.path, small_setup()).begin_step(1));
    Writer(scene.path, small_setup("", OnExisting::replace)).begin_step(1);
    IDX_COMPARE_HISTORY(scene.path, (two_steps()));
  }

  void users_files_survive_every_change() {
    for (const Change& change : all_changes()) {
      const Scene scene;
      write_history(scene.path, small_setup(), change.before);
      const std::string step = scene.step_directory(1);
      fs::create_directories(step + "/plots");
      fs::create_directories(step + ".backup");
      std::vector<std::string> files{scene.root + "/run.idx.tmp", scene.folder + "/0000.bin", step + "/notes.txt",
                                     step + "/plots/0000.bin", step + ".backup/0000.bin"};
      if (change.before.contains(1)) files.push_back(step + "/2024.bin");
      for (const std::string& file : files) write_file(file, file);
      fs::create_symlink(files.front(), step + "/input");
      fs::create_symlink("nowhere", step + "/dangling");
      fs::create_directory_symlink(step + ".backup", scene.folder + "/latest");

      Writer writer(scene.path, small_setup("", change.existing));
      change.apply(writer, *single_process());
      IDX_COMPARE_HISTORY(scene.path, (change.after));
      for (const std::string& file : files) QCOMPARE(read_file(file), file);
      for (const auto& link : {step + "/input", step + "/dangling", scene.folder + "/latest"}) {
        QVERIFY(fs::is_symlink(link));
      }
      QCOMPARE(fs::exists(step + "/0000.bin"), change.after.contains(1));
    }
  }

  void what_lies_behind_a_link_is_kept() {
    const Scene scene;
    write_history(scene.path, small_setup(), two_steps());
    for (const int step : {0, 1}) {
      const std::string archive = scene.root + "/archive" + std::to_string(step);
      fs::rename(scene.step_directory(step), archive);
      fs::create_directory_symlink(archive, scene.step_directory(step));
    }
    IDX_COMPARE_HISTORY(scene.path, (two_steps()));
    const std::string kept = read_file(scene.root + "/archive1/0000.bin");
    write_history(scene.path, small_setup(), {{1, {9}}});
    remove_steps(scene.path, 0, 0);
    IDX_COMPARE_HISTORY(scene.path, {{1, {9}}});
    QCOMPARE(read_file(scene.root + "/archive1/0000.bin"), kept);
    QVERIFY(fs::exists(scene.root + "/archive0/record.libidx"));
  }

  void the_folder_may_be_a_link() {
    const Scene scene;
    fs::create_directory(scene.root + "/scratch");
    fs::create_directory_symlink("scratch", scene.folder);
    Writer(scene.path, small_setup()).begin_step(0);
    QVERIFY(fs::is_symlink(scene.folder) && fs::is_empty(scene.folder));
    write_history(scene.path, small_setup(), two_steps());
    IDX_COMPARE_HISTORY(scene.root + "/run.idx", (two_steps()));
    QVERIFY(fs::exists(scene.root + "/scratch/catalogue.libidx"));
  }

  void a_writer_without_steps_leaves_nothing() {
    const Scene scene;
    Writer(scene.path, small_setup()).begin_step(0);
    QVERIFY(fs::is_empty(scene.root));
  }

  void what_stands_in_the_way_is_refused() {
    const Scene scene;
    const WriterSetup replacing = small_setup("", OnExisting::replace);
    write_file(scene.path, "an index of my own");
    IDX_VERIFY_ERROR(damaged, scene.path, Writer(scene.path, replacing));
    QCOMPARE(read_file(scene.path), "an index of my own");

    fs::remove(scene.path);
    fs::create_symlink("unmounted/run.idx", scene.path);
    IDX_VERIFY_ERROR(already_exists, "is a link", Writer(scene.path, replacing));

    fs::remove(scene.path);
    write_file(scene.folder, "a script");
    IDX_VERIFY_ERROR(already_exists, scene.folder, Writer(scene.path, replacing));
    QCOMPARE(read_file(scene.folder), "a script");

    fs::remove(scene.folder);
    fs::create_directories(scene.step_directory(0));
    write_file(scene.step_directory(0) + "/0000.bin", "other software's blocks");
    IDX_VERIFY_ERROR(already_exists, "not part of the dataset", write_history(scene.path, replacing, two_steps()));
    QCOMPARE(read_file(scene.step_directory(0) + "/0000.bin"), "other software's blocks");
  }

  void a_renamed_or_copied_header_keeps_its_steps() {
    const Scene scene;
    const std::string other = scene.root + "/old.idx";
    write_history(scene.path, small_setup(), two_steps());
    fs::copy(scene.path, other);
    IDX_VERIFY_ERROR(already_exists, "shares its data", Writer(other, small_setup("", OnExisting::replace)));
    fs::remove(scene.path);
    IDX_VERIFY_ERROR(already_exists, other, Writer(scene.path, small_setup("", OnExisting::replace)));
    write_history(other, small_setup(), {{2, {3}}});
    IDX_COMPARE_HISTORY(other, {{0, {1}}, {1, {2}}, {2, {3}}});
  }

  void files_follow_the_umask_and_the_group() {
    const Scene scene;
    const gid_t group = other_group();
    QCOMPARE(::chown(scene.root.c_str(), -1, group), 0);
    fs::permissions(scene.root, fs::perms::set_gid, fs::perm_options::add);
    for (const mode_t mask : {0002, 0027, 0077}) {
      const std::string project = scene.root + "/" + std::to_string(mask);
      const mode_t usual = ::umask(mask);
      write_history(project + "/run.idx", small_setup(), two_steps());
      write_history(project + "/run.idx", small_setup(), {{1, {3}}});
      ::umask(usual);
      for (const auto& entry : fs::recursive_directory_iterator(project)) {
        QCOMPARE(status_of(entry.path()).st_mode & 0777U, (entry.is_directory() ? 0777U : 0666U) & ~mask);
        QCOMPARE(status_of(entry.path()).st_gid, group);
      }
    }
  }
};

QTEST_APPLESS_MAIN(OwnershipTest)
#include "ownership_test.moc"
