#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "access/endpoint.hpp"
#include "idx/communicator.hpp"
#include "serve/clients.hpp"

namespace idx::server {

struct Settings {
  std::string root;
  std::vector<std::string> further_roots{};
  Endpoint endpoint{};
  std::string connection_file{};  ///< Empty for the default place.
  int threads = 0;                ///< Of each rank that works. 0 chooses.
  std::uint64_t cache_mib = 1024;
  std::uint64_t queue_mib = 256;
  ClientLimits limits{};
  double idle_seconds = 0;  ///< 0 waits for ever.
};

/// Collective. Serves until any rank is asked to stop, or the server has been idle for too long. If the start fails,
/// every rank throws the same error.
void serve(const Settings& settings, Communicator& world, const std::function<bool()>& stop_requested);

}  // namespace idx::server
