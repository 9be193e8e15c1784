#pragma once

#include <array>
#include <string>

#include "idx/source.hpp"

namespace idx::query {

struct ViewArguments {
  std::string dataset;
  std::string field;  ///< Empty for the first.
  std::string step;   ///< As for choose_step.
  std::string mode = "volume";
  std::array<int, 2> size{1024, 768};
  double zoom = 1;
  double tolerance = 0;
  bool json = false;
};

/// Streams the view that a viewer would open with, and prints what that took.
void run_view(Source& source, const ViewArguments& arguments);

}  // namespace idx::query
