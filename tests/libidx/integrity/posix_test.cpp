// What operating systems and network file systems may do to a program, and seldom do.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

#include "history.hpp"

using namespace idx;
using namespace idx::test;

namespace {

/// Replaces step 0 just ahead of one read, and fails that read, as NFS does once a file that is open has been removed.
struct StaleHandle {
  Writer& writer;
  std::int64_t reads_left;
  int version = 1;

  void operator()(const Operation& operation) {
    if (operation.kind != Operation::Kind::read || reads_left-- != 0) return;
    commit(writer, 0, {++version});
    throw Error(ErrorCode::io, "cannot read " + operation.path + ": Stale file handle");
  }
};

}  // namespace

class PosixTest : public QObject {
  Q_OBJECT

 private slots:
  void a_log_whose_reader_has_gone_is_a_warning_and_no_signal() {
    const Scene scene;
    std::array<int, 2> ends{};
    QCOMPARE(pipe(ends.data()), 0);
    close(ends[0]);
    std::signal(SIGPIPE, SIG_DFL);
    Writer writer(scene.path, small_setup("log=/dev/fd/" + std::to_string(ends[1])));
    Step step = writer.begin_step(0);
    step.put("u", grid, samples_of('u', 1));
    const CommitReport report = step.commit();
    close(ends[1]);
    QCOMPARE(report.warnings.size(), 1U);
    QVERIFY2(report.warnings[0].starts_with("cannot append to the log"), report.warnings[0].c_str());
  }

  /// As the workers of Python's multiprocessing are.
  void a_forked_child_does_not_keep_the_lock_of_a_closed_writer() {
    const Scene scene;
    Writer writer(scene.path, small_setup());
    commit(writer, 0, {1});
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      while (true) pause();
    }
    QVERIFY(child > 0);
    const auto error = error_of([&] {
      writer.close();
      write_history(scene.path, small_setup(), {{1, {2}}});
    });
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    QVERIFY2(!error, error ? error->what() : "");
  }

  void nor_does_it_end_the_lock_of_an_open_one() {
    const Scene scene;
    const std::string path = scene.root + "/lock";
    auto file = posix_storage()->open(path, FileMode::update);
    QVERIFY(file->try_lock());
    const pid_t child = fork();
    if (child == 0) {
      file.reset();
      _exit(0);
    }
    QCOMPARE(waitpid(child, nullptr, 0), child);
    QVERIFY(!posix_storage()->open(path, FileMode::update)->try_lock());
  }

  /// Samba and the NFS server hold leases on the files that their clients cache.
  void opening_waits_for_a_lease_to_be_given_up() {
#ifdef F_SETLEASE
    const Scene scene;
    write_history(scene.path, small_setup(), {{ 0, {1} }});
    std::signal(SIGIO, SIG_IGN);
    const int holder = open(scene.path.c_str(), O_RDWR);
    QCOMPARE(fcntl(holder, F_SETLEASE, F_WRLCK), 0);
    auto reading = std::async(std::launch::async, [&] { return read_history(scene.path); });
    while (fcntl(holder, F_GETLEASE) == F_WRLCK) std::this_thread::yield();
    close(holder);
    IDX_VERIFY_NO_ERROR(require(reading.get() == History{{ 0, {1} }}, "the dataset holds something else"));
#else
    QSKIP("only Linux has leases");
#endif
  }

  void a_file_that_is_replaced_while_it_is_open_is_read_again() {
    const Scene scene;
    Writer writer(scene.path, small_setup());
    const auto storage = std::make_shared<FaultyStorage>();
    std::int64_t reads = 0;
    for (bool struck = true; struck; ++reads) {
      commit(writer, 0, {1});
      StaleHandle stale{writer, reads};
      storage->set_hook(std::ref(stale));
      int version = 0;
      IDX_VERIFY_NO_ERROR(Dataset dataset(scene.path, {.storage = storage}); dataset.describe();
                          version = read_version(dataset, 0, 'u'));
      QCOMPARE(version, stale.version);
      struck = stale.reads_left < 0;
    }
    QVERIFY(reads > 4);
  }

  /// Nanoseconds since 1970 leave 63 bits in 2262.
  void a_date_in_the_far_future_still_tells_changes_apart() {
    const Scene scene;
    write_file(scene.path, "");
    const auto stamp_in = [&](std::int64_t year) {
      const timespec time{.tv_sec = (year - 1970) * 365 * 86400, .tv_nsec = 0};
      utimensat(AT_FDCWD, scene.path.c_str(), std::array{time, time}.data(), 0);
      return posix_storage()->status(scene.path).modified_ns;
    };
    QVERIFY(stamp_in(2000) != stamp_in(2300));
  }
};

QTEST_APPLESS_MAIN(PosixTest)
#include "posix_test.moc"
