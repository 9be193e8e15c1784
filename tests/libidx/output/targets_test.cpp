#include <filesystem>
#include <fstream>
#include <queue>
#include <set>

#include "idx/dataset.hpp"
#include "scene.hpp"
#include "support/dice.hpp"
#include "write/output/target_scheduler.hpp"

using namespace idx;
using namespace idx::test;
namespace fs = std::filesystem;

namespace {

constexpr int all = 4;
constexpr std::int64_t mib = 1 << 20;
using Kind = Operation::Kind;

/// Ranks that each write their files, of four requests, on a clock of the model's own.
struct Model {
  std::vector<double> seconds_per_request;
  int ranks = 1;
  int files_per_rank = 1;
  int writers = 1;
  std::vector<double> costs = std::vector<double>(seconds_per_request.size());
  std::vector<int> files{};

  /// The time at which the last request ends. Negative if a limit was passed, or a rank was left waiting.
  double run(bool fixed) {
    TargetScheduler scheduler(costs, writers, 0);
    files.assign(costs.size(), 0);
    std::vector<int> requests(ranks);
    std::vector<int> busy(costs.size());
    const auto ask = [&](int rank) {
      const std::int64_t file = rank * files_per_rank + requests[rank] / 4;
      if (requests[rank] % 4 != 0) return scheduler.take(rank, {TurnNote::wants_turn});
      scheduler.take(rank, {TurnNote::wants_first_turn, 4 * mib, 0, static_cast<std::uint64_t>(file),
                            fixed ? file % std::ssize(costs) : TurnNote::any_target});
    };
    for (int rank = 0; rank < ranks; ++rank) ask(rank);
    std::priority_queue<std::tuple<double, int, int>, std::vector<std::tuple<double, int, int>>, std::greater<>> ends;
    for (double now = 0;;) {
      while (const auto grant = scheduler.next()) {
        if (++busy[grant->target] > writers) return -1;
        ends.emplace(now + seconds_per_request[grant->target], grant->rank, grant->target);
        if (requests[grant->rank] % 4 != 0) continue;
        ++files[grant->target];
        scheduler.take(grant->rank, {TurnNote::has_opened});
      }
      costs = ends.empty() ? scheduler.costs() : costs;
      if (ends.empty()) return std::ranges::min(requests) == 4 * files_per_rank ? now : -1;
      const auto [end, rank, target] = ends.top();
      ends.pop();
      now = end;
      --busy[target];
      scheduler.take(rank, {++requests[rank] % 4 == 0 ? TurnNote::ends_last_turn : TurnNote::ends_turn, mib,
                            seconds_per_request[target]});
      if (requests[rank] < 4 * files_per_rank) ask(rank);
    }
  }
};

std::int64_t count_files(const std::string& directory) {
  return std::ranges::count_if(fs::recursive_directory_iterator(directory),
                               [](const auto& entry) { return entry.path().extension() == ".bin"; });
}

/// Holds one of `count` tokens that all ranks share, for a moment. False if none was free.
bool holds_token(const std::string& name, int count) {
  for (int i = 0; i < count; ++i) {
    if (std::error_code taken; !fs::create_directory(name + std::to_string(i), taken)) continue;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    return fs::remove(name + std::to_string(i));
  }
  return false;
}

/// A dataset of steps 0 and 1 on two targets, written by one process.
std::string with_two_steps(const std::function<void(Scene&)>& work) {
  return in_scene(1, [&](Scene& scene) {
    scene.add_targets(2);
    scene.setup.options.target_choice = TargetChoice::fixed;
    scene.setup.existing = OnExisting::append;
    Writer writer = scene.open();
    for (const int step : {0, 1}) scene.commit(writer, step);
    writer.close();
    work(scene);
  });
}

void remove_step(const std::string& path, int step) {
  remove_steps(path, step, step, 1, FaultyStorage::unsynced_storage());
}

void copy_dataset(const Scene& scene, const std::string& to, fs::copy_options links) {
  fs::create_directory(scene.root + to);
  fs::copy(scene.path, scene.root + to);
  fs::copy(scene.root + "run", scene.root + to + "/run", fs::copy_options::recursive | links);
}

}  // namespace

class TargetsTest : public QObject {
  Q_OBJECT

 private slots:
  void the_scheduler_keeps_its_limits_and_leaves_nobody_waiting() {
    Dice dice(9);
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<double> speeds(dice.between(1, 6));
      for (double& seconds : speeds) seconds = static_cast<double>(dice.between(1, 30));
      const auto count = [&](int most) { return static_cast<int>(dice.between(1, most)); };
      Model model{speeds, count(20), count(4), count(3)};
      for (const bool fixed : {false, false, true}) QVERIFY(model.run(fixed) > 0);
    }
  }

  void the_scheduler_shares_files_by_speed() {
    Model even{{1, 1, 1, 1}, 16, 2};
    QCOMPARE(even.run(false), 32.0);
    QCOMPARE(even.files, (std::vector{8, 8, 8, 8}));
    // At best, 128 requests at 3 + 1/8 a second take 41 seconds. Fixed placement gives the slow target 32 of 8 each.
    for (const int ranks : {4, 32}) {
      Model uneven{{1, 8, 1, 1}, ranks, 32 / ranks};
      QVERIFY(Model(uneven).run(true) >= 256);
      const double seconds = uneven.run(false);
      QVERIFY2(seconds >= 41 && seconds <= 64, qPrintable(QString::number(seconds)));
    }
  }

  void the_scheduler_tries_a_slow_target_again() {
    Model model{{1, 8, 1, 1}, 4, 1};
    QCOMPARE(model.run(false), 32.0);
    QCOMPARE(model.run(false), 8.0);
    model.seconds_per_request[1] = 1;
    for (int step = 0; step < 10; ++step) model.run(false);
    QCOMPARE(model.run(false), 4.0);
  }

  void every_mode_stores_the_same() {
    for (const bool async : {false, true}) {
      if (async && thread_level() == ThreadLevel::single) continue;
      IDX_VERIFY_NO_PROBLEM(same_in_every_mode(all, [=](Scene& scene) {
        // Far fewer turns than aggregators, which all need each other's samples.
        scene.add_targets(async ? 3 : 1);
        scene.setup.options.async = async;
        return [] {};
      }));
    }
  }

  void writers_are_limited_and_opens_are_staggered() {
    for (const int writers : {1, 2}) {
      IDX_VERIFY_NO_PROBLEM(in_scene(all, [=](Scene& scene) {
        scene.add_targets(3 - writers);
        scene.setup.options.writers_per_target = writers;
        scene.storage->set_hook([&](const Operation& operation) {
          if (!operation.path.ends_with(".bin")) return;
          if (operation.kind == Kind::create) expect(holds_token(scene.root + "open", 1), "one open at a time");
          const std::string target = fs::path(operation.path).parent_path().parent_path();
          if (operation.kind == Kind::write) expect(holds_token(target + "-", writers), "no more writers than allowed");
        });
        Writer writer = scene.open();
        const CommitReport report = scene.commit(writer, 0, {}, 0);
        expect(report.aggregators == all && count_files(scene.root + "run") == report.files, "a link for each file");
        scene.expect_values(0, 0);
        scene.expect_no_strays();
      }));
    }
  }

  void files_pass_a_target_that_is_stuck() {
    IDX_VERIFY_NO_PROBLEM(in_scene(all, [](Scene& scene) {
      // Without threads, the coordinator may be the one that is stuck.
      if (thread_level() == ThreadLevel::single) return;
      scene.add_targets(2);
      scene.setup.size = {32, 32, 64};
      scene.setup.options = {.bits = "V2201201201201201",
                             .bits_per_block = 9,
                             .blocks_per_file = 8,
                             .targets = scene.setup.options.targets};
      const std::string stuck = scene.setup.options.targets[0];
      std::int64_t meanwhile = 0;
      scene.storage->set_hook([&](const Operation& operation) {
        if (!writes_blocks(operation) || !operation.path.starts_with(stuck) || meanwhile > 0) return;
        eventually([&] { return (meanwhile = count_files(scene.setup.options.targets[1])) >= all - 1; });
        expect(meanwhile >= all - 1, "the other ranks' files to go to the other target meanwhile");
      });
      Writer writer = scene.open();
      scene.commit(writer, 0);
      expect(scene.on_any_rank(meanwhile > 0), "a file on the stuck target");
      scene.expect_values(0, 0);
    }));
  }

  void fixed_placement_goes_by_the_number() {
    IDX_VERIFY_NO_PROBLEM(with_two_steps([](Scene& scene) {
      for (const auto& entry : fs::directory_iterator(scene.root + "run/time000000001")) {
        if (entry.path().extension() != ".bin") continue;
        const auto file = std::stoi(entry.path().stem(), nullptr, 16) / 8;
        expect(fs::read_symlink(entry).parent_path().parent_path() == scene.setup.options.targets[file % 2],
               "file % 2");
      }
      expect(count_files(scene.setup.options.targets[1]) > 2, "files on the second target");
    }));
  }

  void nothing_is_left_by_failing_overwriting_merging_removing_or_replacing() {
    for (const std::string index : {"hybrid", "local"}) {
      IDX_VERIFY_NO_PROBLEM(in_scene(all, [&](Scene& scene) {
        scene.add_targets(3);
        scene.setup.options.set("partitions=2").set("merge=off").set("index", index);
        Writer writer = scene.open();
        for (const int step : {0, 1, 2}) scene.commit(writer, step);
        Failure failure{Fault::disk_full, 7, true};
        if (scene.ranks->rank() == 2) scene.storage->set_hook(std::ref(failure));
        expect_error(ErrorCode::io, "No space left", [&] { scene.commit(writer, 1, 8); });
        scene.storage->set_hook({});
        scene.expect_no_strays();
        scene.commit(writer, 1, 9);
        writer.remove_steps(2, 2);
        writer.close();
        scene.expect_no_strays();
        expect(merge_steps(scene.path, *scene.ranks, scene.storage).size() == 2, "two merged steps");
        scene.expect_values(1, 9);
        scene.expect_steps({0, 1});
        scene.expect_no_strays();
        scene.setup.existing = OnExisting::replace;
        writer = scene.open();
        scene.commit(writer, 5);
        scene.expect_steps({5});
        scene.expect_no_strays();
      }));
    }
  }

  void a_failure_anywhere_on_one_rank_reaches_all() {
    for (const int failing : {0, 1}) {
      IDX_VERIFY_NO_PROBLEM(in_scene(3, [=](Scene& scene) {
        scene.add_targets(2);
        scene.setup.size = {8, 8, 12};
        scene.setup.options.set("bits_per_block=6")
            .set("aggregators=3")
            .set("async", thread_level() == ThreadLevel::funneled ? "on" : "off");
        Writer writer = scene.open();
        for (std::int64_t after = 0, struck = 1; struck == 1; after += failing == 0 ? 3 : 1) {
          std::mutex mutex;
          Failure failure{.fault = Fault::disk_full, .after = after};
          scene.storage->set_hook([&](Operation& operation) {
            const std::scoped_lock lock(mutex);
            if (scene.ranks->rank() == failing) failure(operation);
          });
          const auto error = error_of([&] {
            scene.commit(writer, after, 0);
            writer.wait();
          });
          scene.storage->set_hook({});
          struck = scene.on_any_rank(!failure.struck.empty()) ? 1 : 0;
          expect(error.has_value() == (struck == 1), "an error exactly if something failed: " + failure.struck);
          scene.expect_no_strays();
        }
      }));
    }
  }

  void the_next_writer_tidies_up_after_a_crash_at_any_point() {
    // One launch is enough, as it uses no threads.
    if (thread_level() != ThreadLevel::single) return;
    IDX_VERIFY_NO_PROBLEM(in_scene(1, [](Scene& scene) {
      scene.add_targets(2);
      scene.setup.size = {8, 8, 16};
      scene.setup.options.set("bits_per_block=6").set("blocks_per_file=4").set("partitions=2");
      scene.setup.existing = OnExisting::append;
      Failure crash;
      for (std::int64_t after = 0; after == 0 || !crash.struck.empty(); ++after) {
        Writer writer = scene.open();
        const Generation old = scene.commit(writer, 0, 1).generation;
        crash = {.after = after, .lasting = true};
        scene.storage->set_hook(std::ref(crash));
        error_of([&] { scene.commit(writer, 0, 2); });
        writer.close();
        scene.storage->set_hook({});
        scene.expect_values(0, scene.open().steps().at(0).generation == old ? 1 : 2);
        scene.expect_steps({0});
        scene.expect_no_strays();
      }
    }));
  }

  void a_copy_deletes_nothing_of_the_original() {
    IDX_VERIFY_NO_PROBLEM(with_two_steps([](Scene& scene) {
      copy_dataset(scene, "links", fs::copy_options::copy_symlinks);
      copy_dataset(scene, "whole", fs::copy_options::none);
      remove_step(scene.root + "links/run.idx", 0);
      scene.expect_values(0, 0);
      // Once the original has moved, only the links tell whose the files are.
      fs::create_directory(scene.root + "moved");
      for (const std::string name : {"run", "run.idx"}) fs::rename(scene.root + name, scene.root + "moved/" + name);
      remove_step(scene.root + "whole/run.idx", 0);
      scene.root += "moved/";
      scene.path = scene.root + "run.idx";
      scene.expect_values(0, 0);
      remove_step(scene.path, 0);
      scene.expect_steps({1});
      scene.expect_no_strays();
    }));
  }

  void a_copy_of_hard_links_is_told_from_another_path_to_the_original() {
    IDX_VERIFY_NO_PROBLEM(with_two_steps([](Scene& scene) {
      copy_dataset(scene, "hard", fs::copy_options::copy_symlinks);
      fs::remove(scene.root + "hard/run/lock.libidx");
      fs::create_hard_link(scene.root + "run/lock.libidx", scene.root + "hard/run/lock.libidx");
      remove_step(scene.root + "hard/run.idx", 0);
      scene.expect_values(0, 0);
      fs::create_directory_symlink(scene.root, scene.root + "alias");
      remove_step(scene.root + "alias/run.idx", 0);
      scene.expect_steps({1});
      scene.expect_no_strays();
    }));
  }

  void nothing_is_deleted_through_the_links_of_others() {
    IDX_VERIFY_NO_PROBLEM(with_two_steps([](Scene& scene) {
      const fs::path step = scene.root + "run/time000000000";
      const fs::path first = fs::read_symlink(step / "0000.bin").parent_path();
      const fs::path second = fs::read_symlink(step / "0008.bin").parent_path();
      const fs::path mine = scene.root + "mine";
      fs::create_directory(mine);
      // A file, and a target's whole directory, are moved away and linked to. And a note is left on a target.
      fs::rename(first / "0000.bin", mine / "0000.bin");
      fs::remove(step / "0000.bin");
      fs::create_symlink(mine / "0000.bin", step / "0000.bin");
      fs::rename(second, mine / second.filename());
      fs::create_directory_symlink(mine / second.filename(), second);
      std::ofstream(first / "notes.txt") << "mine";
      scene.expect_values(0, 0);
      const std::int64_t before = count_files(mine);
      remove_step(scene.path, 0);
      expect(before > 2 && count_files(mine) == before && fs::is_symlink(second), "what was moved away to stay");
      expect(count_files(first) == 0 && fs::exists(first / "notes.txt"), "only the note to stay on the target");
      scene.expect_steps({1});
    }));
  }

  void a_missing_target_is_named_and_cleared_when_it_is_back() {
    IDX_VERIFY_NO_PROBLEM(with_two_steps([](Scene& scene) {
      const std::string target = scene.setup.options.targets[1];
      fs::rename(target, scene.root + "away");
      std::vector<float> values(scene.slab().volume());
      expect_error(ErrorCode::damaged, "it is a link to " + target, [&] {
        Dataset(scene.path).read({"f", 0, lattice_in(scene.slab())}, std::as_writable_bytes(std::span(values)));
      });
      const auto damage = Dataset(scene.path).verify(*scene.ranks).damage;
      expect(!damage.empty() && damage[0].find("mount or restore that target") != std::string::npos,
             "verify to say so");
      expect_error(ErrorCode::not_found, target + " is not a directory", [&] { scene.open(); });
      remove_step(scene.path, 0);
      fs::rename(scene.root + "away", target);
      scene.open();
      scene.expect_steps({1});
      scene.expect_no_strays();
      scene.setup.options.targets.push_back(target + "/");
      expect_error(ErrorCode::invalid_argument, "named twice", [&] { scene.open(); });
    }));
  }

  void stripes_are_set_before_the_files_are_made() {
    for (const int targets : {0, 2}) {
      IDX_VERIFY_NO_PROBLEM(in_scene(1, [=](Scene& scene) {
        scene.add_targets(targets);
        scene.setup.options.set("stripe_count=4").set("stripe_size=128KiB");
        std::set<fs::path> striped;
        bool takes_stripes = true;
        scene.storage->set_hook([&](Operation& operation) {
          if (operation.kind == Kind::create && operation.path.ends_with(".bin"))
            expect(striped.contains(fs::path(operation.path).parent_path()), "stripes on " + operation.path);
          if (operation.kind != Kind::set_striping) return;
          expect(operation.offset == 4 && operation.bytes == 128 << 10, "the count and the size");
          striped.insert(operation.path);
          operation.skip = takes_stripes;
        });
        Writer writer = scene.open();
        expect(scene.commit(writer, 0).warnings.empty(), "no warning");
        takes_stripes = posix_storage()->set_striping(scene.root, {});
        expect(scene.commit(writer, 1).warnings.size() == (takes_stripes ? 0 : 1), "a warning without stripes");
        scene.expect_values(1, 1);
      }));
    }
  }
};

int main(int argc, char** argv) {
  start_mpi(argc, argv);
  TargetsTest test;
  const int failures = QTest::qExec(&test, argc, argv);
  MPI_Finalize();
  return failures;
}

#include "targets_test.moc"
