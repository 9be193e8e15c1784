#pragma once

#include <string>

#include "idx/source.hpp"

namespace idx::command {

struct InfoArguments {
  std::string dataset;
  std::string step;  ///< As for choose_step, but empty for the last online step.
  bool all_steps = false;
  bool json = false;
};

void run_info(Source& source, const InfoArguments& arguments);

}  // namespace idx::command
