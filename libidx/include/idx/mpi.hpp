#pragma once

#include <mpi.h>

#include <memory>

#include "idx/communicator.hpp"

namespace idx {

/// Collective. Wraps a duplicate of `communicator`, so libidx's messages never meet the caller's. Link idx::mpi.
std::shared_ptr<Communicator> mpi_communicator(MPI_Comm communicator);

}  // namespace idx
