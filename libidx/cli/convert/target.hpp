#pragma once

// What a conversion is to write, whatever it reads.

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "idx/writer.hpp"

namespace idx::cli {

/// One rank's part in one step.
struct Share {
  Step& step;
  int rank = 0;
  int ranks = 1;
  std::deque<Bytes> memory{};  ///< Lasts until the commit.
};

struct TargetStep {
  std::int64_t number = 0;
  StepSetup setup{};
  /// Reads this rank's share of the inputs, and puts it.
  std::function<void(Share&)> put{};
};

/// A dataset and its new steps.
struct Target {
  std::string path;
  WriterSetup setup{};  ///< The size, the fields and the geometry.
  std::vector<TargetStep> steps{};
  std::string warning{};
};

}  // namespace idx::cli
