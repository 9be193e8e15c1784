#pragma once

#include <string>
#include <vector>

namespace idx::cli {

struct PlanArguments {
  std::string dims;
  std::string ranks;
  std::string fields = "1";
  std::string dtype = "float32";
  std::string steps = "1";
  std::vector<std::string> settings;
  std::string config;
  std::string dataset;  ///< Its name picks the sections of the configuration file.
  bool json = false;
};

void run_plan(const PlanArguments& arguments);

}  // namespace idx::cli
