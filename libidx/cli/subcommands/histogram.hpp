#pragma once

#include <string>

#include "idx/source.hpp"

namespace idx::command {

struct HistogramArguments {
  std::string dataset;
  /// A script must get every sample counted unless it asks for less.
  HistogramRequest request{.bins = 32, .most_samples = 0};
  std::string step;  ///< As for choose_step.
  bool json = false;
};

void run_histogram(Source& source, const HistogramArguments& arguments);

}  // namespace idx::command
