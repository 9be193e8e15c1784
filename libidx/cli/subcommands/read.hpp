#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "export/sample_file.hpp"
#include "idx/source.hpp"

namespace idx::command {

struct ReadArguments {
  std::string dataset;
  std::string field;
  std::string step;  ///< As for choose_step.
  std::optional<Box> box;
  std::optional<int> level;
  Index3 stride{1, 1, 1};
  OnMissing missing = OnMissing::automatic;
  OnDamage damaged = OnDamage::error;
  double rate = 0;
  std::uint64_t memory_limit = std::uint64_t{64} << 20;
  std::string out;
};

void run_read(Source& source, const ReadArguments& arguments, const std::vector<ExportFormat>& formats);

}  // namespace idx::command
