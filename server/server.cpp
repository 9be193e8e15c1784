#include "server.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>

#include "access/announcement.hpp"
#include "command/output.hpp"
#include "host/machine.hpp"
#include "limits.hpp"
#include "log.hpp"
#include "serve/listener.hpp"
#include "work/crew.hpp"

namespace idx::server {
namespace {

/// Collective. By rank.
std::vector<Allowance> allowances_for(const Settings& settings, Communicator& world) {
  Allowance own =
      allowance_for(find_seat(world), {settings.threads, settings.cache_mib << 20, settings.queue_mib << 20});
  if (world.rank() == 0 && world.size() > 1) own = {.threads = 0, .cache_bytes = 0, .queue_bytes = own.queue_bytes};
  std::vector<Allowance> all;
  for (const Bytes& bytes : world.all_gather(std::as_bytes(std::span(&own, 1)))) {
    std::memcpy(&all.emplace_back(), bytes.data(), sizeof own);
  }
  return all;
}

/// One flow may have two pieces of a read under way for each thread.
Capacity capacity_of(const std::vector<Allowance>& allowances) {
  std::vector<int> threads;
  for (const Allowance& allowance : allowances) {
    if (allowance.threads > 0) threads.push_back(allowance.threads);
  }
  const std::uint64_t pieces = std::max(4, 2 * std::reduce(threads.begin(), threads.end()));
  return {threads, pieces * limits::piece_bytes, allowances.front().queue_bytes};
}

std::string resources_text(const std::vector<Allowance>& allowances) {
  std::uint64_t threads = 0;
  std::uint64_t cache_bytes = 0;
  for (const Allowance& allowance : allowances) {
    threads += allowance.threads;
    cache_bytes += allowance.cache_bytes;
  }
  return command::count_text(allowances.size(), "rank") + ", with " + command::count_text(threads, "thread") + ", " +
         command::bytes_text(cache_bytes) + " of cache and a queue of " +
         command::bytes_text(allowances.front().queue_bytes);
}

bool has_idled_out(Shared& shared, double seconds) {
  if (seconds == 0 || shared.clients.idle_time() < std::chrono::duration<double>(seconds)) return false;
  if (shared.dispatcher.statistics().has_long_task) {
    shared.clients.note_activity();
    return false;
  }
  log_info("idle for " + command::number_text(seconds) + " s");
  return true;
}

Execute execute_with(Executor& executor) {
  return [&executor](const std::string& request) { return executor.execute(request); };
}

void lead(const Settings& settings, Communicator& world, Executor& executor, const std::vector<Allowance>& allowances,
          const StopRequested& stop_requested) {
  std::unique_ptr<Crew> crew;
  {
    std::optional<Shared> shared;
    std::optional<Listener> listener;
    // It ends first: mpiexec leaves little time between SIGTERM and SIGKILL.
    std::optional<Announcement> announcement;
    all_or_none(world, [&] {
      const Capacity capacity = capacity_of(allowances);
      crew = world.size() == 1 ? crew_of_threads(capacity, execute_with(executor)) : crew_of_ranks(capacity);
      listener.emplace(settings.endpoint, shared.emplace(crew->dispatcher(), executor, settings.limits));
      announcement.emplace(settings.connection_file, listener->info());
    });
    log_info("serving " + executor.root().path().string() + " at " + listener->info().address.text() +
             (settings.endpoint.uses_tls() ? " with TLS" : "") + " on " + resources_text(allowances) +
             "; the connection file is " + announcement->path());
    shared->clients.note_activity();
    crew->run([&] { return stop_requested() || has_idled_out(*shared, settings.idle_seconds); });
  }
  executor.root().storage()->interrupt();
  crew->dismiss();
  log_info("stopped");
}

}  // namespace

void serve(const Settings& settings, Communicator& world, const StopRequested& stop_requested) {
  allow_many_open_files();
  const std::vector<Allowance> allowances = allowances_for(settings, world);
  const Allowance& own = allowances[world.rank()];
  std::optional<Executor> executor;
  all_or_none(world, [&] { executor.emplace(Root(settings.root, settings.further_roots), world.rank(), own); });
  if (world.rank() == 0) return lead(settings, world, *executor, allowances, stop_requested);
  all_or_none(world, [] {});  // Learns whether rank 0 could start.
  serve_rank_0(own.threads, execute_with(*executor), stop_requested, [&] { executor->root().storage()->interrupt(); });
}

}  // namespace idx::server
