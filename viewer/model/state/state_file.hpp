#pragma once

// The state as versioned JSON. docs/viewer-commands.md describes it.

#include <optional>
#include <string>

#include "model/state/camera.hpp"
#include "model/state/state.hpp"

namespace idx::viewer {

struct SavedState {
  State state{};
  std::optional<Viewport> size{};  ///< Of the whole picture, in pixels.

  bool operator==(const SavedState&) const = default;
};

/// Whether the name ends in .json, in any case.
bool is_state_file(const std::string& path);

// Both wait for the disk, and throw idx::Error. Paths on this machine are stored relative to the file, so that it can
// move together with the data. It also notes where it was saved, so that it can move alone.

void save_state(const std::string& path, const SavedState& saved);
SavedState load_state(const std::string& path);

}  // namespace idx::viewer
