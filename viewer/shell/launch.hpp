#pragma once

#include <cstdint>
#include <optional>

#include "model/budgets.hpp"
#include "model/state/camera.hpp"
#include "model/state/state.hpp"
#include "model/workers.hpp"

namespace idx::viewer {

/// What the command line says about the window.
struct Launch {
  std::optional<SourceAddress> address{};  ///< If absent, the start page.
  Wishes wishes{};
  std::optional<Viewport> size{};
  /// For this run, in place of the settings.
  std::optional<std::uint64_t> ram_bytes{};
  std::optional<std::uint64_t> gpu_bytes{};
  std::optional<std::uint64_t> disk_bytes{};
};

/// Runs until the window is closed. Errors of the source show in the window; others are thrown as idx::Error.
void run_window(Workers& workers, const Launch& launch);

}  // namespace idx::viewer
