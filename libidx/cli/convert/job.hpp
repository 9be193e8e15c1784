#pragma once

// What a command line of `idx convert` asks for. Working it out opens no file.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "convert/convert.hpp"
#include "convert/input.hpp"
#include "idx/geometry.hpp"
#include "idx/options.hpp"

namespace idx::cli {

struct StepJob {
  std::int64_t number = 0;
  std::optional<double> time{};
  std::vector<std::string> paths{};  ///< One for each field.
};

struct Job {
  std::string output;
  std::vector<Field> fields;  ///< Names and units. The inputs give the types. For plot files, none means all.
  std::vector<StepJob> steps;
  InputHints hints;
  std::optional<Vector3> origin;
  std::optional<Vector3> spacing;
  Options options;
  bool overwrite = false;
  bool of_plot_files = false;
  bool separate_levels = false;
};

/// Throws UsageError.
Job job_for(const ConvertArguments& arguments);

}  // namespace idx::cli
