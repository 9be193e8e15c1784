#pragma once

// What the benchmarks that run under mpiexec share.

#include <sys/resource.h>

#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "idx/mpi.hpp"

namespace idx::bench {

inline std::int64_t peak_memory_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return usage.ru_maxrss;
#else
  return usage.ru_maxrss * 1024;
#endif
}

/// Collective. How far the peak has risen above `before`, on the rank where that is furthest.
inline double memory_growth(Communicator& ranks, std::int64_t before) {
  return static_cast<double>(-ranks.minimum(before - peak_memory_bytes()));
}

/// Collective. From when all ranks are ready until all are done.
inline double seconds_on_all_ranks(const std::function<void()>& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

/// Calls `run` with the command line. A failure on any rank ends all.
inline int mpi_main(const char* program, int argc, char** argv, void (*run)(const std::vector<std::string>&),
                    int thread_level = MPI_THREAD_SINGLE) {
  MPI_Init_thread(&argc, &argv, thread_level, &thread_level);
  try {
    run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", program, error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return 0;
}

}  // namespace idx::bench
