#pragma once

#include <cstdint>
#include <string>

#include "idx/communicator.hpp"
#include "wire/address.hpp"
#include "work/crew.hpp"

namespace idx::server {

struct Settings {
  std::string root;
  wire::Address address{"127.0.0.1", 0};
  std::string connection_file{};  ///< Empty for the default place.
  int threads = 0;                ///< Of each rank that works. 0 chooses.
  std::uint64_t cache_mib = 1024;
};

/// Collective. Serves until any rank is asked to stop. If the start fails, every rank throws the same error.
void serve(const Settings& settings, Communicator& world, const StopRequested& stop_requested);

}  // namespace idx::server
