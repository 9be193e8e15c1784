#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>
#include <vector>

#include "idx/box.hpp"

/// The example of docs/writing.md.
std::int64_t restart(const std::string& path, MPI_Comm comm, const idx::Box& box, std::vector<double>& pressure,
                     std::vector<float>& velocity);
