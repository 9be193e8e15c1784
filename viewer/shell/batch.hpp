#pragma once

// What idx-viewer does without a window.

#include <optional>
#include <string>

#include "command/arguments.hpp"
#include "shell/launch.hpp"

namespace idx::viewer {

/// The files to write. An empty name stands for none.
struct Outputs {
  std::string figure{};
  std::optional<command::StepRange> steps{};  ///< A figure for each of these.
  std::string state{};
  std::string region{};
  std::optional<int> region_level{};
  std::string line_csv{};
  std::string history_csv{};
  std::string histogram_csv{};

  bool any() const { return !(figure + state + region + line_csv + history_csv + histogram_csv).empty(); }
};

/// Waits for exact data, and writes the files. `launch` has an address. Needs no display, and throws idx::Error.
void write_outputs(Workers& workers, const Launch& launch, const Outputs& outputs);

}  // namespace idx::viewer
