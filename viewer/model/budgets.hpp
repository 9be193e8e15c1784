#pragma once

#include <cstdint>
#include <string>

namespace idx::viewer {

/// Settings of this machine, and so no part of the state.
struct Budgets {
  static constexpr std::uint64_t least_ram_bytes = std::uint64_t{64} << 20;
  static constexpr std::uint64_t least_gpu_bytes = std::uint64_t{16} << 20;

  std::uint64_t ram_bytes = std::uint64_t{2} << 30;    ///< For blocks, bricks and textures together.
  std::uint64_t gpu_bytes = std::uint64_t{256} << 20;  ///< For the textures of all panes.
  std::uint64_t disk_bytes = std::uint64_t{4} << 30;   ///< For a server's bricks.
  std::string disk_folder{};                           ///< If empty, nothing is kept on disk.

  bool operator==(const Budgets&) const = default;
};

}  // namespace idx::viewer
