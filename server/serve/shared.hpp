#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "schedule/dispatcher.hpp"
#include "serve/clients.hpp"
#include "serve/watches.hpp"
#include "work/executor.hpp"

namespace idx::server {

/// What all calls have in common.
struct Shared {
  Shared(Dispatcher& crew_dispatcher, const Executor& own_executor, const ClientLimits& limits)
      : dispatcher(crew_dispatcher), rank_0(own_executor), clients(limits) {}

  Dispatcher& dispatcher;
  const Executor& rank_0;  ///< For its statistics.
  Clients clients;
  Watches watches;
  std::atomic<std::uint64_t> sent_bytes = 0;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

}  // namespace idx::server
