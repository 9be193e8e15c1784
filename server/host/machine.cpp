#include "host/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

namespace idx::server {
namespace {

/// For each of the node's CPUs, '1' if this process may run there and '0' if not.
std::string affinity() {
#ifdef __linux__
  if (cpu_set_t set; sched_getaffinity(0, sizeof set, &set) == 0) {
    std::string mask;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) mask += CPU_ISSET(cpu, &set) ? '1' : '0';
    return mask;
  }
#endif
  std::string all(std::max(1U, std::thread::hardware_concurrency()), '1');
  return all;
}

int ranks_with_the_same(Communicator& world, const std::string& text) {
  const std::size_t hash = std::hash<std::string>{}(text);
  const auto own = std::as_bytes(std::span(&hash, 1));
  return static_cast<int>(std::ranges::count(world.all_gather(own), Bytes(own.begin(), own.end())));
}

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Seat find_seat(Communicator& world) {
  const NodeLimits physical{.memory_bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) *
                                            static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE))};
  const NodeLimits slurm = slurm_limits([](const char* name) { return std::getenv(name); });
  const std::string mask = affinity();
  return {.limits = tighter(physical, tighter(cgroup_limits(), slurm)),
          .ranks_on_node = ranks_with_the_same(world, host_name()),
          .bound_cpus = static_cast<int>(std::ranges::count(mask, '1')),
          .ranks_on_cpus = ranks_with_the_same(world, host_name() + " " + mask)};
}

Usage process_usage() {
#ifdef __APPLE__
  constexpr std::uint64_t unit = 1;
#else
  constexpr std::uint64_t unit = 1024;
#endif
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), usage.ru_maxrss * unit};
}

}  // namespace idx::server
