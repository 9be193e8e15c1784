#include "host/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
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

std::uint64_t peak_memory([[maybe_unused]] const rusage& usage) {
#ifdef __linux__
  // There, ru_maxrss also counts the memory of the program that started this one.
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  std::uint64_t kib = 0;
  status >> kib;
  return kib << 10;
#else
  return usage.ru_maxrss;
#endif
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

void allow_many_open_files() {
  constexpr rlim_t wanted = 10'240;  // The most that macOS grants.
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = std::min(wanted, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

void keep_freed_memory() {
#ifdef __GLIBC__
  // Memory that is new to the process costs more than reading into it, and each piece of a read needs 8 MiB.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

Usage process_usage() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), peak_memory(usage)};
}

}  // namespace idx::server
