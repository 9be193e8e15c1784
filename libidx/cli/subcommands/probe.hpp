#pragma once

#include <optional>
#include <string>
#include <vector>

#include "idx/source.hpp"

namespace idx::command {

struct ProbeArguments {
  std::string dataset;
  std::string field;
  std::string step;  ///< As for choose_step, but empty for all steps.
  std::vector<Index3> points;
  std::optional<Box> line;  ///< From the sample `lo` to the sample `hi`.
  bool json = false;
};

void run_probe(Source& source, const ProbeArguments& arguments);

}  // namespace idx::command
