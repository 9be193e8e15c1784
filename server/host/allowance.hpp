#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>

namespace idx::server {

/// What the job may use on this node.
struct NodeLimits {
  static constexpr std::uint64_t none = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t cpus = none;  ///< For all its ranks here together, as is the memory.
  std::uint64_t memory_bytes = none;
  std::uint64_t cpus_per_rank = none;

  bool operator==(const NodeLimits&) const = default;
};

/// The tightest limits of this process's control groups and of their ancestors, in version 1 or 2. `top` is the
/// directory that holds proc and sys.
NodeLimits cgroup_limits(const std::filesystem::path& top = "/");

/// What Slurm's variables say, for sites that enforce nothing. `variable` is std::getenv, or like it.
NodeLimits slurm_limits(const std::function<const char*(const char*)>& variable);

NodeLimits tighter(const NodeLimits& a, const NodeLimits& b);

/// A rank among the others of its node.
struct Seat {
  NodeLimits limits;
  int ranks_on_node = 1;
  int bound_cpus = 1;     ///< Those that its affinity allows.
  int ranks_on_cpus = 1;  ///< The ranks with just the same affinity, itself included.
};

/// What a rank will use.
struct Allowance {
  int threads = 1;
  std::uint64_t cache_bytes = 0;
  std::uint64_t queue_bytes = 0;  ///< Of rank 0.

  bool operator==(const Allowance&) const = default;
};

/// Cuts what is `wanted` down to the rank's share of the node. With 0 threads, it takes its CPUs, up to 8.
Allowance allowance_for(const Seat& seat, const Allowance& wanted);

}  // namespace idx::server
