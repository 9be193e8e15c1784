#pragma once

#include <string>

#include "idx/source.hpp"

namespace idx::command {

struct FindArguments {
  std::string dataset;
  FindRequest request;
  std::string step;  ///< As for choose_step, but empty for all steps.
  bool json = false;
};

void run_find(Source& source, const FindArguments& arguments);

}  // namespace idx::command
