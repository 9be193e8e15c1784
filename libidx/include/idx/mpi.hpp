#pragma once

#include <mpi.h>

#include <memory>

#include "idx/communicator.hpp"

namespace idx {

/// Collective. Wraps a duplicate of `communicator`, so libidx's messages never meet the caller's, who may free the
/// original at once. Link idx::mpi. Throws ErrorCode::invalid_argument for MPI_COMM_NULL, for an intercommunicator,
/// and while MPI is not running. The result may outlive MPI_Finalize, after which its calls throw the same.
std::shared_ptr<Communicator> mpi_communicator(MPI_Comm communicator);

}  // namespace idx
