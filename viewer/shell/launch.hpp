#pragma once

// The two things that idx-viewer does. Both throw idx::Error.

#include <optional>
#include <string>

#include "model/camera.hpp"
#include "model/workers.hpp"

namespace idx::viewer {

/// Runs until the window is closed. Errors of the source show in the window.
void run_window(Workers& workers, const std::optional<SourceAddress>& address, const Wishes& wishes,
                const std::optional<Viewport>& size);

/// Waits for the final picture, and writes it as PNG. Needs no display.
void write_screenshot(Workers& workers, const SourceAddress& address, const Wishes& wishes, const Viewport& size,
                      const std::string& path);

}  // namespace idx::viewer
