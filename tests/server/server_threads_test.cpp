// The scheduler, the workers and the caches with many calls at once, as in a server but without gRPC.

#include <QTemporaryDir>
#include <QTest>
#include <atomic>
#include <set>

#include "data/open_datasets.hpp"
#include "serve/clients.hpp"
#include "serve/watches.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"
#include "support/threads.hpp"
#include "work/crew.hpp"

using namespace idx;
using namespace idx::server;
using namespace idx::test;

namespace {

/// More than stay open, so that datasets are closed while other threads use them.
constexpr int datasets = OpenDatasets::most_open + 4;
constexpr Index3 size{16, 16, 16};

std::string name_of(int dataset) { return std::to_string(dataset) + ".idx"; }

/// A request is a dataset's number, and its result is the value that all of that dataset's samples have.
std::string read_value(OpenDatasets& open, const std::string& request) {
  try {
    const auto dataset = open.get(name_of(std::stoi(request)));
    const Brick brick = dataset->read_brick("f", 0, dataset->describe().step(0).generation, lattice_in({{}, size}));
    return std::to_string(static_cast<int>(brick.data.back()));
  } catch (...) {
    return current_error().what();
  }
}

/// Reads a random run of the datasets, and gives the results to expect.
std::multiset<std::string> start_job(Flow& flow, Dice& dice) {
  const std::int64_t first = dice.between(0, datasets - 1);
  const std::int64_t count = dice.between(1, datasets - first);
  const auto lane = static_cast<Lane>(dice.between(0, lanes - 1));
  flow.start({count, [=](std::int64_t task) {
                return Task{.request = std::to_string(first + task), .lane = lane, .bytes = 2, .affinity = task};
              }});
  std::multiset<std::string> results;
  for (std::int64_t task = 0; task < count; ++task) results.insert(std::to_string(first + task));
  return results;
}

bool never() { return false; }

}  // namespace

class ServerThreadsTest : public QObject {
  Q_OBJECT

 private slots:
  void calls_come_go_and_change_their_minds_while_workers_read() {
    const QTemporaryDir root;
    for (int dataset = 0; dataset < datasets; ++dataset) {
      write_step(root.path().toStdString() + "/" + name_of(dataset),
                 {.size = size, .fields = {{"f", ScalarType::uint8}}, .options = {.bits_per_block = 9}}, 0,
                 [&](const Index3&, int) { return dataset; });
    }
    OpenDatasets open(Root(root.path().toStdString()), 40'000);
    Clients clients({});
    const auto crew = crew_of_threads({.threads = {3}, .ahead_bytes = 8, .queue_bytes = 24},
                                      [&](const std::string& request) { return read_value(open, request); });
    const std::string problem = on_threads(6, [&](int thread) {
      Dice dice(thread);
      const std::string client = std::to_string(thread / 2);
      for (int call = 0; call < 25; ++call) {
        const Clients::Admission admission(clients, client);
        Flow flow(crew->dispatcher(), client);
        if (dice.coin()) start_job(flow, dice);
        const std::multiset<std::string> wanted = start_job(flow, dice);
        if (dice.between(0, 3) == 0) continue;
        std::multiset<std::string> results;
        while (const ResultBytes result = flow.next(never)) results.insert(*result);
        require(results == wanted, "each result of the latest job once");
      }
    });
    crew->dispatcher().stop();
    QCOMPARE(problem.c_str(), "");
    QCOMPARE(clients.count().calls, 0);
  }

  void watchers_never_look_at_once_and_never_go_back() {
    Watches watches(std::chrono::microseconds(200));
    std::atomic<int> looking = 0;
    std::atomic<std::uint64_t> digest = 0;
    const Watches::Look look = [&](const SharedSteps&) {
      require(++looking == 1, "one look at a time");
      std::this_thread::yield();
      --looking;
      return std::make_shared<const StepList>(StepList{++digest});
    };
    const std::string problem = on_threads(4, [&](int) {
      for (int visit = 0; visit < 20; ++visit) {
        std::uint64_t known = digest;
        Watches::Watcher watcher(watches, "run.idx");
        for (int turn = 0; turn < 3; ++turn) {
          const std::uint64_t next = watcher.next(look)->digest;
          require(next > known, "a look that is newer than what the watcher knew");
          known = next;
        }
      }
    });
    QCOMPARE(problem.c_str(), "");
  }
};

QTEST_GUILESS_MAIN(ServerThreadsTest)
#include "server_threads_test.moc"
