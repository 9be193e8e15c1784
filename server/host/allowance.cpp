#include "host/allowance.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace idx::server {
namespace fs = std::filesystem;
namespace {

/// A lone server often runs on a node that others use too.
constexpr std::uint64_t most_default_threads = 8;

/// "max", -1, 0 and an absent file all mean no limit.
std::uint64_t next_limit(std::istream& text) {
  std::int64_t number = 0;
  return text >> number && number > 0 ? static_cast<std::uint64_t>(number) : NodeLimits::none;
}

std::uint64_t limit_in(const fs::path& path) {
  std::ifstream file(path);
  return next_limit(file);
}

std::uint64_t whole_cpus(std::uint64_t quota, std::uint64_t period) {
  return quota == NodeLimits::none || period == NodeLimits::none ? NodeLimits::none
                                                                 : std::max<std::uint64_t>(1, quota / period);
}

/// A group has the files of only one version, and in version 1 of only some controllers.
NodeLimits limits_of_group(const fs::path& group) {
  std::ifstream cpu_max(group / "cpu.max");
  const std::uint64_t quota = next_limit(cpu_max);
  return {.cpus = std::min(whole_cpus(quota, next_limit(cpu_max)),
                           whole_cpus(limit_in(group / "cpu.cfs_quota_us"), limit_in(group / "cpu.cfs_period_us"))),
          .memory_bytes = std::min({limit_in(group / "memory.max"), limit_in(group / "memory.high"),
                                    limit_in(group / "memory.limit_in_bytes")})};
}

std::uint64_t product(std::uint64_t a, std::uint64_t b) { return a > NodeLimits::none / b ? NodeLimits::none : a * b; }

}  // namespace

NodeLimits tighter(const NodeLimits& a, const NodeLimits& b) {
  return {std::min(a.cpus, b.cpus), std::min(a.memory_bytes, b.memory_bytes),
          std::min(a.cpus_per_rank, b.cpus_per_rank)};
}

NodeLimits cgroup_limits(const fs::path& top) {
  NodeLimits limits;
  std::ifstream groups(top / "proc/self/cgroup");
  // A line is NUMBER:CONTROLLERS:PATH. Version 2 has no controllers there, and is mounted one directory higher.
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    fs::path group = top / "sys/fs/cgroup" / controllers;
    limits = tighter(limits, limits_of_group(group));
    for (const fs::path& name : fs::path(path).relative_path())
      limits = tighter(limits, limits_of_group(group /= name));
  }
  return limits;
}

NodeLimits slurm_limits(const std::function<const char*(const char*)>& variable) {
  const auto limit = [&](const char* name) {
    const char* value = variable(name);
    std::istringstream text(value == nullptr ? "" : value);
    return next_limit(text);
  };
  const std::uint64_t cpus = limit("SLURM_CPUS_ON_NODE");
  const std::uint64_t mib = std::min(limit("SLURM_MEM_PER_NODE"), product(limit("SLURM_MEM_PER_CPU"), cpus));
  return {cpus, product(mib, 1 << 20), limit("SLURM_CPUS_PER_TASK")};
}

Allowance allowance_for(const Seat& seat, const Allowance& wanted) {
  const std::uint64_t cpus = std::min({static_cast<std::uint64_t>(seat.bound_cpus / seat.ranks_on_cpus),
                                       seat.limits.cpus / seat.ranks_on_node, seat.limits.cpus_per_rank});
  const std::uint64_t memory = seat.limits.memory_bytes / seat.ranks_on_node;
  // The queue may grow to twice its budget, and the last quarter is for the program and its running tasks.
  return {.threads = wanted.threads > 0 ? wanted.threads
                                        : static_cast<int>(std::clamp<std::uint64_t>(cpus, 1, most_default_threads)),
          .cache_bytes = std::min(wanted.cache_bytes, memory / 2),
          .queue_bytes = std::min(wanted.queue_bytes, memory / 8)};
}

}  // namespace idx::server
