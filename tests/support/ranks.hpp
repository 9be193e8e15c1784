#pragma once

// For Qt Tests that run under mpiexec, with many cases in one launch.

#include <QTemporaryDir>
#include <QTest>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <thread>

#include "idx/error.hpp"
#include "idx/mpi.hpp"

namespace idx::test {

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

/// A barrier that sleeps, so that ranks with nothing to do leave the cores to the others.
inline void meet() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

/// Collective. Runs `work` on the first `ranks` ranks, and returns on every rank the first problem that it returned
/// or threw on any. A test that checks this fails on all ranks alike, so none is left waiting.
inline std::string on_ranks(int ranks, const std::function<std::string(const std::shared_ptr<Communicator>&)>& work) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() < ranks ? 0 : MPI_UNDEFINED, 0, &part);
  std::string problem;
  if (part != MPI_COMM_NULL) {
    try {
      problem = work(mpi_communicator(part));
    } catch (...) {
      problem = std::string("unexpected error: ") + current_error().what();
    }
    MPI_Comm_free(&part);
  }
  meet();
  for (const Bytes& bytes : mpi_communicator(MPI_COMM_WORLD)->all_gather(std::as_bytes(std::span(problem)))) {
    if (!bytes.empty()) return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  return "";
}

/// Collective. A temporary directory of rank 0's, known to all.
class SharedDirectory {
 public:
  SharedDirectory() {
    if (world_rank() == 0) path_ = directory_.emplace().path().toStdString();
    path_.resize(4096);
    MPI_Bcast(path_.data(), static_cast<int>(path_.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
    path_.resize(path_.find('\0'));
  }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::optional<QTemporaryDir> directory_;
  std::string path_;
};

/// The main function of such a test. Only rank 0 reports.
template <class Test>
int run_on_all_ranks(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (world_rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr) return 1;
  Test test;
  const int failures = QTest::qExec(&test, argc, argv);
  MPI_Finalize();
  return failures;
}

}  // namespace idx::test

#define IDX_VERIFY_NO_PROBLEM(...)                      \
  do {                                                  \
    const std::string idx_problem = (__VA_ARGS__);      \
    QVERIFY2(idx_problem.empty(), idx_problem.c_str()); \
  } while (false)
