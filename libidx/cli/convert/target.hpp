#pragma once

// What a conversion is to write, whatever it reads.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "convert/grid_file.hpp"
#include "idx/writer.hpp"

namespace idx::cli {

/// One rank's part in one step. It lasts until the commit.
struct Share {
  int rank = 0;
  int ranks = 1;
  /// Tells that another fraction of the step's work is done. Throws once the user has interrupted.
  std::function<void(double)> advance{};
  Tally tally{};
  std::vector<std::function<void(Step&)>> puts{};
};

struct TargetStep {
  std::int64_t number = 0;
  StepSetup setup{};
  /// Reads this rank's share of the inputs. That comes before the step begins, whose attributes hold the tally.
  std::function<void(Share&)> load{};
};

/// A dataset and its new steps.
struct Target {
  std::string path;
  WriterSetup setup{};            ///< The size, the fields and the geometry.
  bool has_own_geometry = false;  ///< Whether the inputs give it, and not only the defaults and the flags.
  std::vector<TargetStep> steps{};
  std::vector<std::string> warnings{};
};

}  // namespace idx::cli
