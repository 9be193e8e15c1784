// The thread of an asynchronous writer: when it is refused, what it inherits, how it waits and how it ends.

#include <filesystem>
#include <fstream>

#include "async_scene.hpp"

using namespace idx;
using namespace idx::test;

namespace {

std::atomic<std::int64_t> tests_by_other_threads = 0;
std::atomic<std::int64_t> waits_by_other_threads = 0;

}  // namespace

// MPI's profiling interface lets the test see which thread waits, and how.
int MPI_Testall(int count, MPI_Request* requests, int* done, MPI_Status* statuses) {
  if (std::this_thread::get_id() != main_thread) ++tests_by_other_threads;
  return PMPI_Testall(count, requests, done, statuses);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  if (std::this_thread::get_id() != main_thread) ++waits_by_other_threads;
  return PMPI_Waitall(count, requests, statuses);
}

class WithoutThreads : public QObject {
  Q_OBJECT

 private slots:
  void async_is_refused_with_the_reason() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      expect_error(ErrorCode::unsupported, "MPI_THREAD_SINGLE forbids; start MPI with MPI_Init_thread",
                   [&] { scene.open(); });
      expect(std::filesystem::is_empty(scene.root), "nothing on disk");
    }));
  }

  void a_running_job_passes_over_a_file_that_asks_for_it() {
    IDX_VERIFY_NO_PROBLEM(in_scene(all, [](Scene& scene) {
      write_config(scene, "");
      Writer writer = scene.open();
      write_config(scene, "async = true\n");
      const CommitReport report = scene.commit(writer, 0);
      expect(report.published && report.warnings.size() == 1 &&
                 report.warnings[0].find("MPI_THREAD_SINGLE") != std::string::npos,
             "a published step, and the reason as a warning");
    }));
  }
};

class WithThreads : public QObject {
  Q_OBJECT

 private slots:
  void the_directory_and_the_environment_count_as_they_were_at_opening() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      namespace fs = std::filesystem;
      scene.add_targets(1);
      scene.on_first_rank([&] {
        fs::create_directory(scene.root + "elsewhere");
        std::ofstream(scene.root + "tell") << "#!/bin/sh\n: >\"$1.$IDX_TEST_WORD\"\n";
        fs::permissions(scene.root + "tell", fs::perms::owner_all);
      });
      WriterSetup setup = scene.setup;
      setup.storage = posix_storage();
      setup.options.set("targets=target0").set("log=log").set("after_commit=tell").set("sync=off");
      const fs::path home = fs::current_path();
      const QByteArray programs = qgetenv("PATH");
      fs::current_path(scene.root);
      qputenv("PATH", scene.root.c_str());
      qputenv("IDX_TEST_WORD", "early");
      Writer writer("run.idx", setup, scene.ranks);
      qputenv("PATH", programs);
      qunsetenv("IDX_TEST_WORD");
      fs::current_path("elsewhere");
      const auto error = error_of([&] {
        scene.commit(writer, 0);
        writer.close();
      });
      fs::current_path(home);
      expect(!error && fs::is_empty(scene.root + "elsewhere"), "no error, and nothing in the new directory");
      expect(fs::exists(scene.root + "log"), "the log");
      expect(eventually([&] { return fs::exists(scene.path + ".early"); }), "the program, with its environment");
      scene.expect_values(0, 0);
      scene.expect_no_strays();
    }));
  }

  void the_destructor_finishes_what_was_committed() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      Gate gate(*scene.storage);
      std::optional<Writer> writer = scene.open();
      scene.commit(*writer, 0);
      scene.commit(*writer, 1);
      gate.open_soon();
      writer.reset();
      scene.expect_steps({0, 1});
    }));
  }

  void an_exception_does_not_wait_for_the_other_ranks() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      error_of([&] {
        Writer writer = scene.open();
        scene.commit(writer, 0);
        // Rank 1 unwinds while the others are in a call that it reaches only afterwards.
        if (scene.ranks->rank() != 1) scene.ranks->minimum(0);
        throw Error(ErrorCode::internal, "the solver has diverged");
      });
      if (scene.ranks->rank() == 1) scene.ranks->minimum(0);
      scene.ranks->minimum(0);
      scene.setup.existing = OnExisting::append;
      Writer writer = scene.open();
      scene.commit(writer, 1);
      writer.close();
      scene.expect_steps(all_behind() ? Steps{0, 1} : Steps{1});
    }));
  }

  void the_thread_sleeps_while_it_waits_for_other_ranks() {
    if (!all_behind()) {
      QCOMPARE(tests_by_other_threads + waits_by_other_threads, 0);
      return;
    }
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      Gate gate(*scene.storage, [&](const Operation& operation) { return operation.path.ends_with("record.libidx"); });
      Writer writer = scene.open();
      scene.commit(writer, 0);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      const std::int64_t before = tests_by_other_threads;
      const double start = MPI_Wtime();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      // Its naps allow no more, on any machine. A thread that spins tests millions of times a second.
      const std::int64_t tests = tests_by_other_threads - before;
      expect(static_cast<double>(tests) < 1000 + 400'000 * (MPI_Wtime() - start), "few tests of requests");
      gate.open();
      writer.close();
      expect(tests_by_other_threads > 0 && waits_by_other_threads == 0, "no waiting inside MPI");
    }));
  }
};

namespace {

/// Ends MPI under a writer with a pending step, as a writer that is declared in main sees it.
bool finalize_finishes_pending_steps() {
  const SharedDirectory directory;
  Scene scene(directory, mpi_communicator(MPI_COMM_WORLD));
  scene.setup.options.async = true;
  Gate gate(*scene.storage);
  Writer writer = scene.open();
  scene.commit(writer, 3);
  gate.open_soon();
  MPI_Finalize();
  const bool told = mismatch(error_of([&] { writer.close(); }), ErrorCode::invalid_argument, "MPI has ended").empty();
  if (told && (scene.ranks->rank() != 0 || scene.published() == Steps{3})) return true;
  qWarning("FAIL: MPI_Finalize did not finish the pending step, or close did not say that it came too late");
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  start_mpi(argc, argv);
  if (thread_level() == ThreadLevel::single) {
    WithoutThreads test;
    const int failures = QTest::qExec(&test, argc, argv);
    MPI_Finalize();
    return failures;
  }
  WithThreads test;
  const int failures = QTest::qExec(&test, argc, argv);
  return failures + (finalize_finishes_pending_steps() ? 0 : 1);
}

#include "writer_thread_test.moc"
