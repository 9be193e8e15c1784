// What the headers allow several threads to do at once. Above all, this gives ThreadSanitizer something to watch.

#include "support/threads.hpp"

#include <QTemporaryDir>
#include <QTest>
#include <atomic>

#include "idx/dataset.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"

using namespace idx;
using namespace idx::test;

namespace {

constexpr Box grid{{}, {45, 38, 29}};
constexpr int steps = 3;

Formula formula_of(std::int64_t step) {
  return [step](const Index3& at, int) { return static_cast<double>(at[0] + 64 * (at[1] + 64 * (at[2] + 32 * step))); };
}

WriterSetup small_blocks() {
  WriterSetup setup{.size = grid.hi, .fields = {{"f"}}};
  for (const char* option : {"bits_per_block=9", "blocks_per_file=16", "codec=lz4", "sync=off", "threads=3"})
    setup.overrides.emplace_back(option);
  return setup;
}

Bytes expected(std::int64_t step, const Lattice& samples) { return evaluate({"f"}, samples, formula_of(step)); }

void check_read(Dataset& dataset, std::int64_t step, const Lattice& samples) {
  const Bytes wanted = expected(step, samples);
  Bytes found(wanted.size());
  dataset.read({"f", step, samples}, found);
  require(found == wanted, "a read of the formula's values");
}

void check_brick(Dataset& dataset, std::int64_t step, const Lattice& samples) {
  const Brick brick = dataset.read_brick("f", step, dataset.describe().step(step).generation, samples);
  require(brick.data == expected(step, samples), "a brick of the formula's values");
}

void check_maximum(Dataset& dataset, std::int64_t step) {
  const FindResult found = dataset.find({.field = "f", .step = step});
  require(found.matches.at(0).position == Index3{44, 37, 28}, "the maximum in the last corner");
}

}  // namespace

class ThreadsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  std::string path_ = folder_.filePath("data.idx").toStdString();

 private slots:
  void initTestCase() {
    for (int step = 0; step < steps; ++step) write_step(path_, small_blocks(), step, formula_of(step));
  }

  void datasets_share_a_cache_that_is_too_small() {
    constexpr std::uint64_t budget = 100'000;
    const auto cache = std::make_shared<Cache>(budget);
    Dataset first(path_, {.cache = cache});
    Dataset second(path_, {.cache = cache});
    const std::string problem = on_threads(4, [&](int thread) {
      Dice dice(thread);
      for (int round = 0; round < 60; ++round) {
        check_brick(dice.coin() ? first : second, dice.between(0, steps - 1), dice.lattice(grid));
        require(cache->statistics().held_bytes <= budget, "a cache within its budget");
      }
    });
    QCOMPARE(problem.c_str(), "");
    QVERIFY(cache->statistics().hits > 0);
  }

  /// The threads meet where a step's files, tables and ranges are first opened, so each round has a new dataset.
  void one_dataset_takes_all_calls_at_once() {
    for (int round = 0; round < 8; ++round) {
      Dataset dataset(path_, {.threads = 2});
      const std::string problem = on_threads(4, [&](int thread) {
        Dice dice(4 * round + thread);
        for (int step = 0; step < steps; ++step) {
          check_maximum(dataset, step);
          check_read(dataset, step, dice.lattice(grid));
          check_brick(dataset, step, dice.lattice(grid));
          require(dataset.describe_step(step, "f").fields.size() == 1, "the field's statistics");
        }
      });
      QCOMPARE(problem.c_str(), "");
    }
  }

  void readers_follow_an_asynchronous_writer() {
    constexpr std::int64_t last = 12;
    const std::string path = folder_.filePath("running.idx").toStdString();
    write_step(path, small_blocks(), 0, formula_of(0));
    Dataset dataset(path, {.threads = 2});
    std::atomic<bool> writing = true;
    const auto write = [&] {
      const std::shared_ptr<void> at_end(nullptr, [&](void*) { writing = false; });
      WriterSetup setup = small_blocks();
      setup.existing = OnExisting::append;
      setup.options.async = true;
      Writer writer(path, setup);
      Bytes values = expected(0, lattice_in(grid));
      for (std::int64_t number = 1; number <= last; ++number) {
        // A simulation changes its array as soon as the commit has returned.
        std::ranges::copy(expected(number, lattice_in(grid)), values.begin());
        Step step = writer.begin_step(number);
        step.put_bytes("f", grid, setup.fields[0].type, values);
        step.commit();
      }
      writer.close();
    };
    const std::string problem = on_threads(3, [&](int thread) {
      if (thread == 0) return write();
      for (Dice dice(thread); writing;) check_read(dataset, dataset.describe().steps.back().number, dice.lattice(grid));
    });
    QCOMPARE(problem.c_str(), "");
    for (std::int64_t number = 0; number <= last; ++number) check_read(dataset, number, lattice_in(grid));
  }
};

QTEST_GUILESS_MAIN(ThreadsTest)
#include "threads_test.moc"
