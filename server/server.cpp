#include "server.hpp"

#include <algorithm>
#include <optional>
#include <thread>

#include "log.hpp"
#include "serve/announcement.hpp"
#include "serve/listener.hpp"

namespace idx::server {
namespace {

/// A launcher gives each rank a core. A lone server takes a few, but not all of a shared node.
int threads_for(const Settings& settings, int ranks) {
  if (settings.threads > 0) return settings.threads;
  return ranks > 1 ? 1 : static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
}

void lead(const Settings& settings, Communicator& world, OpenDatasets& datasets, const StopRequested& stop_requested) {
  const int threads = threads_for(settings, world.size());
  std::unique_ptr<Crew> crew;
  {
    std::optional<Listener> listener;
    // It ends first: mpiexec leaves little time between SIGTERM and SIGKILL.
    std::optional<Announcement> announcement;
    all_or_none(world, [&] {
      crew = world.size() == 1 ? crew_of_threads(datasets, threads) : crew_of_ranks(world.size(), threads);
      listener.emplace(settings.address, datasets, crew->dispatcher());
      announcement.emplace(settings.connection_file, listener->info());
    });
    log_info("serving " + datasets.root().path().string() + " at " + listener->info().address.text() + " on " +
             std::to_string(world.size()) + (world.size() == 1 ? " rank" : " ranks") + "; the connection file is " +
             announcement->path());
    crew->run(stop_requested);
  }
  crew->dismiss();
  log_info("stopped");
}

}  // namespace

void serve(const Settings& settings, Communicator& world, const StopRequested& stop_requested) {
  std::optional<OpenDatasets> datasets;
  all_or_none(world, [&] { datasets.emplace(Root(settings.root), settings.cache_mib << 20); });
  if (world.rank() == 0) {
    lead(settings, world, *datasets, stop_requested);
  } else {
    all_or_none(world, [] {});  // Learns whether rank 0 could start.
    serve_rank_0(*datasets, world.rank(), threads_for(settings, world.size()), stop_requested);
  }
}

}  // namespace idx::server
