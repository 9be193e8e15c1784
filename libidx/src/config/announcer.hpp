#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/programs.hpp"
#include "idx/writer.hpp"

namespace idx {

/// What the log says about a step, beside its report and its options.
struct StepFacts {
  Index3 size{};
  Index3 patch{};  ///< On each axis, the most that a patch of any rank spans.
  std::int64_t ranks = 1;
  std::int64_t fields = 1;  ///< Those that the step holds.
  int bits_per_block = 0;   ///< These two as the header has them.
  std::int64_t blocks_per_file = 0;
};

/// Tells the log and the program about each published step. It lives on rank 0, and one thread at a time may use it.
class Announcer {
 public:
  explicit Announcer(const std::string& dataset);

  /// `options` are those that the step was written with. Nothing that fails here throws: it joins the report's
  /// warnings, as do the failures of the programs of earlier steps.
  void announce(const Options& options, const StepFacts& facts, CommitReport& report);

  /// Gives the programs that still run a second to end, and returns the failures that have not been reported.
  std::vector<std::string> finish();

 private:
  std::string dataset_;
  Programs programs_;
};

}  // namespace idx
