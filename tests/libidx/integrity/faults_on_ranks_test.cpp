// Storage that fails on one rank among several, and verify on several ranks.

#include <algorithm>
#include <filesystem>

#include "damages.hpp"
#include "support/ranks.hpp"

using namespace idx;
using namespace idx::test;

namespace {

constexpr int rank_count = 3;

using Ranks = std::shared_ptr<Communicator>;

Bytes bytes_of(const std::string& text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

void on_rank_zero(Communicator& ranks, const std::function<void()>& work) {
  all_or_none(ranks, [&] {
    if (ranks.rank() == 0) work();
  });
}

void require_same(Communicator& ranks, const std::string& text) {
  const Bytes own = bytes_of(text);
  require(std::ranges::count(ranks.all_gather(own), own) == ranks.size(), "the ranks disagree about: " + text);
}

struct Trial {
  std::string settings;
  Change change;
  int victim = 0;
  Failure failure;
  bool crashes = false;  ///< Whether another writer goes on after the failure, and not the same one.
};

/// Collective. False if the change was over before the failure could strike.
bool run_trial(const Trial& trial, const std::string& directory, const Ranks& ranks) {
  const Change& change = trial.change;
  const std::string path = directory + "/run.idx";
  on_rank_zero(*ranks, [&] {
    std::filesystem::remove_all(directory);
    write_history(path, small_setup(trial.settings), change.before);
  });
  const auto storage = std::make_shared<FaultyStorage>();
  Failure failure = trial.failure;
  std::optional<Writer> writer(std::in_place, path, small_setup(trial.settings, change.existing, storage), ranks);
  if (ranks->rank() == trial.victim) storage->set_hook(std::ref(failure));
  const auto error = error_of([&] { change.apply(*writer, *ranks); });
  const bool struck = ranks->minimum(failure.struck.empty() ? 1 : 0) == 0;
  if (trial.crashes) writer.reset();
  storage->set_hook({});

  require_same(*ranks, error ? std::string(to_string(error->code())) + error->what() : "");
  const bool harmless = !struck || (failure.fault == Fault::short_write && !failure.lasting);
  require(harmless != error.has_value(), error ? error->what() : "the failure went unnoticed");
  require(!error || error->code() == ErrorCode::io, error ? error->what() : "");
  on_rank_zero(*ranks, [&] {
    const History found = read_history(path);
    require(found == change.after || (error && found == change.before), "the dataset holds " + to_string(found));
    if (trial.crashes) {
      const Writer next(path, small_setup(trial.settings));
      require(read_history(path) == found, "the next writer changed the steps");
    }
    if (trial.crashes || !failure.lasting) check_tidy(path);
  });
  if (trial.crashes) return struck;
  change.apply(*writer, *ranks);
  on_rank_zero(*ranks, [&] {
    require(read_history(path) == change.after, "the writer could not go on");
    check_tidy(path);
  });
  return struck;
}

/// Collective. Returns how many operations there were to fail.
std::int64_t fail_each_operation(Trial trial, const std::string& directory, const Ranks& ranks) {
  try {
    while (run_trial(trial, directory, ranks)) ++trial.failure.after;
  } catch (const Error& error) {
    throw error.in(trial.settings + ", " + trial.change.name + ", operation " + std::to_string(trial.failure.after) +
                   " of rank " + std::to_string(trial.victim));
  }
  return trial.failure.after;
}

/// Collective. False if the merge was over before the failure could strike.
bool run_merge_trial(const std::string& settings, int victim, Failure failure, const std::string& directory,
                     const Ranks& ranks) {
  const std::string path = directory + "/run.idx";
  const History history{{0, {1}}};
  on_rank_zero(*ranks, [&] {
    std::filesystem::remove_all(directory);
    write_history(path, small_setup(settings), history);
  });
  const auto storage = std::make_shared<FaultyStorage>();
  if (ranks->rank() == victim) storage->set_hook(std::ref(failure));
  const auto error = error_of([&] { merge_steps(path, *ranks, storage); });
  storage->set_hook({});
  const bool struck = ranks->minimum(failure.struck.empty() ? 1 : 0) == 0;
  require_same(*ranks, error ? error->what() : "");
  require(struck == error.has_value(), error ? error->what() : "the failure went unnoticed");
  on_rank_zero(*ranks, [&] { require(read_history(path) == history, "the failed merge changed the step"); });
  merge_steps(path, *ranks, storage);
  on_rank_zero(*ranks, [&] {
    require(read_history(path) == history && Dataset(path).describe().step(0).merged, "the merge was not completed");
    check_tidy(path);
  });
  return struck;
}

std::string text_of(const VerifyReport& report) {
  std::string text = std::to_string(report.blocks) + " blocks of " + std::to_string(report.stored_bytes) + " bytes";
  for (const std::string& line : report.damage) text += "\n" + line;
  for (const std::string& line : report.warnings) text += "\n" + line;
  return text;
}

void verify_each_damage(const std::string& settings, const Ranks& ranks) {
  const Scene scene;
  std::vector<Damage> damages;
  on_rank_zero(*ranks, [&] { damages = write_and_list_damages(scene, settings, 101); });
  Bytes path = bytes_of(scene.path);
  ranks->broadcast(path, 0);
  Dataset dataset(std::string(reinterpret_cast<const char*>(path.data()), path.size()));
  const std::int64_t count = -ranks->minimum(-std::ssize(damages));
  for (std::int64_t i = 0; i < count; ++i) {
    Damage undo;
    on_rank_zero(*ranks, [&] { undo = inflict(damages[i]); });
    const VerifyReport report = dataset.verify(*ranks);
    require_same(*ranks, text_of(report));
    on_rank_zero(*ranks, [&] {
      require(!report.damage.empty(), damages[i].name + " went unnoticed");
      require(text_of(report) == text_of(dataset.verify(*single_process())), damages[i].name + ": one rank differs");
      inflict(undo);
    });
  }
  require(dataset.verify(*ranks).damage.empty(), "the mended dataset is damaged");
}

}  // namespace

class FaultsOnRanksTest : public QObject {
  Q_OBJECT

 private slots:
  void every_operation_fails_in_turn_data() {
    QTest::addColumn<Fault>("fault");
    QTest::addColumn<bool>("lasting");
    QTest::addColumn<bool>("crashes");
    QTest::newRow("an I/O error") << Fault::io_error << false << false;
    QTest::newRow("a crash") << Fault::io_error << true << true;
    QTest::newRow("a disk that is full for a moment") << Fault::disk_full << false << true;
    QTest::newRow("a disk that stays full") << Fault::disk_full << true << false;
    QTest::newRow("a short write") << Fault::short_write << false << true;
    QTest::newRow("a short write, and then none") << Fault::short_write << true << false;
  }

  void every_operation_fails_in_turn() {
    QFETCH(Fault, fault);
    QFETCH(bool, lasting);
    QFETCH(bool, crashes);
    const SharedDirectory directory;
    IDX_VERIFY_NO_PROBLEM(on_ranks(rank_count, [&](const Ranks& ranks) {
      std::array<std::int64_t, rank_count> operations{};
      for (const std::string& settings : commit_settings()) {
        for (const Change& change : all_changes()) {
          for (const int victim : {0, rank_count - 1}) {
            const Trial trial{settings, change, victim, {.fault = fault, .lasting = lasting}, crashes};
            operations.at(victim) += fail_each_operation(trial, directory / "trial", ranks);
          }
        }
      }
      qInfo("failed %d operations", static_cast<int>(operations.front() + operations.back()));
      return operations.front() > 0 && operations.back() > 0 ? "" : "a rank had nothing to fail";
    }));
  }

  void so_does_each_of_partitions_and_shared_files_data() {
    QTest::addColumn<QString>("settings");
    QTest::newRow("merged at commit") << "partitions=2";
    QTest::newRow("three ranks in one file") << "blocks_per_file=16 aggregators=3";
  }

  void so_does_each_of_partitions_and_shared_files() {
    QFETCH(QString, settings);
    const SharedDirectory directory;
    IDX_VERIFY_NO_PROBLEM(on_ranks(rank_count, [&](const Ranks& ranks) {
      for (const auto& [victim, crashes] : {std::pair{0, true}, std::pair{1, false}, std::pair{2, true}}) {
        const Trial trial{settings.toStdString(), replaced_step(), victim, {.lasting = crashes}, crashes};
        if (fail_each_operation(trial, directory / "trial", ranks) == 0) return "a rank had nothing to fail";
      }
      return "";
    }));
  }

  void a_merge_that_fails_on_one_rank_fails_on_all() {
    const SharedDirectory directory;
    IDX_VERIFY_NO_PROBLEM(on_ranks(rank_count, [&](const Ranks& ranks) {
      Failure failure{.lasting = true};
      while (run_merge_trial(unmerged_settings().back(), rank_count - 1, failure, directory / "trial", ranks))
        ++failure.after;
      return failure.after > 0 ? "" : "the rank had nothing to fail";
    }));
  }

  void verify_finds_the_same_on_one_and_three_ranks() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(rank_count, [&](const Ranks& ranks) {
      for (const std::string& settings : format_settings()) verify_each_damage(settings, ranks);
      return "";
    }));
  }
};

int main(int argc, char** argv) { return run_on_all_ranks<FaultsOnRanksTest>(argc, argv); }
#include "faults_on_ranks_test.moc"
