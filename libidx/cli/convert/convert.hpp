#pragma once

#include <memory>
#include <string>
#include <vector>

#include "idx/communicator.hpp"

namespace idx::cli {

/// As typed. An empty string is an option that was not given.
struct ConvertArguments {
  std::vector<std::string> files;  ///< The inputs, then the output.
  std::vector<std::string> fields;
  std::vector<std::string> units;
  std::vector<double> times;
  std::vector<std::string> settings;
  std::string step = "0";
  std::string dims;
  std::string dtype;
  std::string spacing;
  std::string origin;
  bool overwrite = false;
  bool separate_levels = false;
};

/// Collective.
void run_convert(const ConvertArguments& arguments, const std::shared_ptr<Communicator>& communicator);

}  // namespace idx::cli
