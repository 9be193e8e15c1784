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

struct Usage {
  double cpu_seconds = 0;
  std::uint64_t peak_memory = 0;
};

Usage process_usage();

}  // namespace idx::server
