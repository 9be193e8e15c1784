// What the operating system says about this process and its node.
#pragma once

#include <cstdint>
#include <string>

#include "host/allowance.hpp"
#include "idx/communicator.hpp"

namespace idx::server {

std::string host_name();

/// Collective.
Seat find_seat(Communicator& world);

/// Open datasets keep files open, and clients have sockets. The usual limit of 1024 is too few, and can be raised.
void allow_many_open_files();

/// Has the heap keep what is freed. Call it before any other thread starts.
void keep_freed_memory();

struct Usage {
  double cpu_seconds = 0;
  std::uint64_t peak_memory = 0;
};

Usage process_usage();

}  // namespace idx::server
