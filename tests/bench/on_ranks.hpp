#pragma once

// What the benchmarks that run under mpiexec share.

#include <sys/resource.h>

#include <cstdio>
#include <exception>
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

/// Calls `run` with the command line. A failure on any rank ends all.
inline int mpi_main(const char* program, int argc, char** argv, void (*run)(const std::vector<std::string>&)) {
  MPI_Init(&argc, &argv);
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
