#pragma once

#include <cstdint>
#include <string>

#include "idx/source.hpp"

namespace idx::command {

struct WatchArguments {
  std::string dataset;
  bool from_start = false;
  std::int64_t limit = 0;  ///< Of changes, or 0 for no end.
  bool json = false;
};

void run_watch(Source& source, const WatchArguments& arguments);

}  // namespace idx::command
