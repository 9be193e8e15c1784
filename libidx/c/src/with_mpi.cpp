#include "calls.hpp"
#include "idx/idx_mpi.h"
#include "idx/mpi.hpp"
#include "ranks.hpp"

using namespace idx::c;

namespace {

void check_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (initialized == 0) refuse("MPI is not running; call MPI_Init first");
  if (finalized != 0) refuse("MPI has ended; finish with libidx before MPI_Finalize");
}

Ranks ranks_of(MPI_Comm communicator) {
  check_running();
  // That is what a variable holds that was never set, and what Open MPI makes of an unknown handle of Fortran's.
  if (communicator == MPI_Comm{} && communicator != MPI_COMM_NULL) refuse("the communicator is not one of MPI's");
  return {idx::mpi_communicator(communicator), check_running};
}

Ranks ranks_of_fortran(int communicator) {
  check_running();
  return ranks_of(MPI_Comm_f2c(communicator));
}

}  // namespace

idx_status idx_writer_open_mpi(idx_writer* writer, MPI_Comm communicator) {
  return guarded([&] { open_writer(writer, ranks_of(communicator)); });
}

idx_status idx_writer_open_mpi_fortran(idx_writer* writer, int communicator) {
  return guarded([&] { open_writer(writer, ranks_of_fortran(communicator)); });
}

idx_status idx_reader_open_mpi(const char* path, MPI_Comm communicator, idx_reader** reader) {
  give(reader, nullptr);
  return guarded([&] { open_reader(path, ranks_of(communicator), reader); });
}

idx_status idx_reader_open_mpi_fortran(const char* path, int communicator, idx_reader** reader) {
  give(reader, nullptr);
  return guarded([&] { open_reader(path, ranks_of_fortran(communicator), reader); });
}
