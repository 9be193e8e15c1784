// The Fortran module is the same in every build, so the calls that it needs must exist without MPI too.

#include "calls.hpp"

using namespace idx::c;

namespace {

void refuse_communicator() {
  throw idx::Error(idx::ErrorCode::unsupported,
                   "this libidx was built without MPI; give no communicator, or build it with IDX_WITH_MPI=ON");
}

}  // namespace

idx_status idx_writer_open_mpi_fortran(idx_writer* /*writer*/, int /*communicator*/) {
  return guarded(refuse_communicator);
}

idx_status idx_reader_open_mpi_fortran(const char* /*path*/, int /*communicator*/, idx_reader** reader) {
  give(reader, nullptr);
  return guarded(refuse_communicator);
}
