#ifndef IDX_IDX_MPI_H
#define IDX_IDX_MPI_H

// The calls that take a communicator. Each works on its own duplicate, so libidx's messages never meet the caller's.

#include <mpi.h>

#include "idx/idx.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Collective. Opens the writer, or reports any rank's mistake in describing it. The dataset appears with its first
/// step. Gives IDX_ERROR_BUSY while another writer has it.
idx_status idx_writer_open_mpi(idx_writer* writer, MPI_Comm communicator);

/// Collective. Opens a dataset, whichever ranks or program wrote it. `reader` gets NULL after a failure, which is
/// IDX_ERROR_NOT_FOUND if there is no dataset.
idx_status idx_reader_open_mpi(const char* path, MPI_Comm communicator, idx_reader** reader);

#ifdef __cplusplus
}
#endif

#endif
