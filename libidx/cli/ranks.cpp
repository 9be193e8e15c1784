#include "ranks.hpp"

#ifdef IDX_WITH_MPI
#include "command/program.hpp"
#include "idx/mpi.hpp"
#endif

namespace idx::cli {

#ifdef IDX_WITH_MPI

Ranks::Ranks(bool parallel) {
  if (!parallel || !command::launched_by_mpi()) return;
  int provided = 0;
  // Asynchronous commits make use of it, and work with less.
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  communicator_ = mpi_communicator(MPI_COMM_WORLD);
}

Ranks::~Ranks() {
  communicator_.reset();
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) MPI_Finalize();
}

#else

Ranks::Ranks(bool /*parallel*/) {}
Ranks::~Ranks() = default;

#endif

}  // namespace idx::cli
